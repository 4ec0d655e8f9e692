import { figure, median, printTable, printTarget } from "../harness/figures.ts";
import { load } from "../harness/load.ts";
import { usageDuring } from "../harness/usage.ts";
import { awaitStored, cpuOf, GREET, type Stage } from "./stage.ts";

const COUNT = 10_000;
const NAMES = `Array.from({ length: ${COUNT} }, (_, n) => "n" + n)`;

const FILES = {
  "logicrail.yaml": {
    project: "fan-out",
    processes: Object.fromEntries(["greet", "parent", "speaker"].map((name) => [name, { logic: [`${name}.js`] }])),
    triggers: {
      route: { type: "http", path: "/greet", mode: "async", auth: "public", processes: ["greet"] },
      heard: { type: "event", label: "Named", processes: ["greet"] },
    },
  },
  "greet.js": GREET,
  "parent.js": `export async function main() {
    const names = ${NAMES};
    const all = await ProcessAgent.invokeAll("greet", names.map((name) => ({ name })), { wait: true });
    return { right: all.filter(({ data }, n) => data.message === "Hello, " + names[n] + "!").length };
  }`,
  "speaker.js": `export async function main() {
    await EventAgent.emit(${NAMES}.map((name) => ({ labelName: "Named", sourceDID: "speaker", targetDID: name })));
    return { right: ${COUNT} };
  }`,
};

/** The same process started in three ways, each timed until history has every result. */
export async function benchFanOut({ product, quick }: Stage): Promise<void> {
  await product.deploy(FILES);

  async function runParent(process: string): Promise<number> {
    const { body, text } = await product.api(`/projects/fan-out/processes/${process}/run?wait=60s`, { json: {} });
    if (body.data?.right !== COUNT) throw new Error(`${process} gave ${text}`);
    return COUNT;
  }
  const route = { url: `${product.gatewayUrl}/greet`, body: '{"name":"n"}', expect: { status: 202, text: "queued" } };
  const ways = [
    {
      name: "async HTTP, 64 connections",
      trigger: "route",
      start: async () => (await load(route, { connections: 64, seconds: 2 })).replies,
    },
    { name: "10,000 children, gathered", trigger: "greet", start: () => runParent("parent") },
    { name: "10,000 events, each heard by a trigger", trigger: "heard", start: () => runParent("speaker") },
  ].map((way) => ({ ...way, total: 0, rates: [] as number[], cpu: "" }));

  for (let round = 0; round <= (quick ? 1 : 3); round++) {
    for (const way of ways) {
      const { result, usage } = await usageDuring(product.supervisor.pid, async () => {
        const startedAt = performance.now();
        const count = await way.start();
        way.total += count;
        await awaitStored(product, `project=fan-out&trigger=${way.trigger}`, way.total);
        return { count, perSecond: (count * 1000) / (performance.now() - startedAt) };
      });
      way.rates.push(result.perSecond);
      way.cpu = cpuOf(usage, result.count);
    }
  }

  const warm = (rates: number[]): number => median(rates.slice(1));
  const [http = 0, children = 0] = ways.map(({ rates }) => warm(rates));
  printTable("Executions started by others, to stored result", ways, {
    "started by": ({ name }) => name,
    "first round, /s": ({ rates }) => figure(rates[0]),
    "median of later rounds, /s": ({ rates }) => figure(warm(rates)),
    "of async HTTP": ({ rates }) => figure(warm(rates) / http, "x"),
    "CPU µs an execution": ({ cpu }) => cpu,
  });
  printTarget(children >= http / 2, `children: ${figure(children / http)}x the async HTTP rate (target 0.5x)`);
}
