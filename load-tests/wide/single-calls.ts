import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../tests/support/client.ts";
import { figure, median, printTable } from "../harness/figures.ts";
import { countPrimes } from "./project/work.js";
import { orderOf } from "./project.ts";

const ROUNDS = 9;
const PRIMES_BELOW = 1_500_000;

async function medianMs(work: () => unknown, before?: () => Promise<unknown>): Promise<number> {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    await before?.();
    const startedAt = performance.now();
    await work();
    times.push(performance.now() - startedAt);
  }
  return median(times);
}

/** Calls that are timed one by one, each beside a baseline from the same run. */
export async function compareSingleCalls(client: Client, folder: string): Promise<void> {
  async function call(route: string, body: string, expected: string): Promise<void> {
    const { text } = await client.gateway(`/wide/${route}`, { body, headers: { "content-type": "application/json" } });
    if (!text.includes(expected)) throw new Error(`${route} answered ${text}`);
  }
  const callWith =
    ({ body, cents }: ReturnType<typeof orderOf>) =>
    () =>
      call("chain1", body, `"cents":${cents}}`);
  const primes = `"primes":${countPrimes(PRIMES_BELOW)}}`;
  const redeploy = (): Promise<unknown> => {
    appendFileSync(join(folder, "total.js"), `\nLoggingAgent.trace(${performance.now()});`);
    return client.deploy(folder);
  };
  const small = callWith(orderOf(100));

  const rows = [
    {
      title: "CPU-heavy logic, beside the same function in plain Node",
      ours: await medianMs(() => call("primes", JSON.stringify({ below: PRIMES_BELOW }), primes)),
      baseline: await medianMs(() => countPrimes(PRIMES_BELOW)),
    },
    {
      title: "A 10 MB body, beside a 1 MB body",
      ours: await medianMs(callWith(orderOf(1e7))),
      baseline: await medianMs(callWith(orderOf(1e6))),
    },
    {
      title: "The first call after a deploy, beside a later one",
      ours: await medianMs(small, redeploy),
      baseline: await medianMs(small),
    },
  ];
  printTable(`Single calls: the median of ${ROUNDS}`, rows, {
    "": ({ title }) => title,
    takes: ({ ours }) => figure(ours, " ms"),
    baseline: ({ baseline }) => figure(baseline, " ms"),
    ratio: ({ ours, baseline }) => figure(ours / baseline, "x"),
  });
}
