import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../tests/support/client.ts";

/** Tasks that end badly or leave litter, by the status that their route must answer with. */
const AWKWARD: Record<string, { code: string; status: number; everyMs: number }> = {
  throws: { code: 'throw new Error("No");', status: 500, everyMs: 50 },
  litters: { code: "setTimeout(() => {}, 1e6); new Promise(() => {}); return {};", status: 200, everyMs: 20 },
  large: { code: 'return { text: "x".repeat(100_000) };', status: 200, everyMs: 200 },
  hangs: { code: "await new Promise(() => {});", status: 504, everyMs: 1_000 },
  loops: { code: "for (;;);", status: 504, everyMs: 15_000 },
  hoards: { code: "for (const all = []; ; ) all.push(new Array(1e5).fill(0));", status: 500, everyMs: 30_000 },
};

const QUERIES = ["/executions?status=error", "/events?project=sync&label=Done", "/lineage?node=chaos&depth=1"];

function deployAwkward(client: Client, revision: number): Promise<string> {
  const each = <Value>(make: (name: string) => [string, Value]) => Object.fromEntries(Object.keys(AWKWARD).map(make));
  return client.deploy({
    "logicrail.yaml": {
      project: "awkward",
      processes: each((name) => [
        name,
        { logic: [`${name}.js`], timeout: AWKWARD[name]?.status === 504 ? "200ms" : "30s" },
      ]),
      triggers: each((name) => [
        name,
        { type: "http", method: "POST", path: `/awkward/${name}`, auth: "public", wait: "2m", processes: [name] },
      ]),
    },
    ...each((name) => [
      `${name}.js`,
      `export async function main() { console.log(${revision}); ${AWKWARD[name]?.code} }`,
    ]),
  });
}

/** All that happens to an installation beside good work: bad tasks, deploys, queries, scrapes. Gives what went wrong. */
export async function runChores(client: Client, signal: AbortSignal): Promise<string[]> {
  const failures: string[] = [];
  async function repeat(
    name: string,
    everyMs: number,
    expected: number,
    chore: () => Promise<{ status: number }>,
  ): Promise<void> {
    while (await sleep(everyMs, true, { signal }).catch(() => false)) {
      const { status } = await chore();
      if (status !== expected) failures.push(`${name} answered ${status}, not ${expected}`);
    }
  }
  let revision = 0;
  await deployAwkward(client, revision);
  await Promise.all([
    ...Object.entries(AWKWARD).map(([name, { status, everyMs }]) =>
      repeat(name, everyMs, status, () => client.gateway(`/awkward/${name}`, { json: {} })),
    ),
    ...QUERIES.map((path) => repeat(path, 5_000, 200, () => client.api(path))),
    repeat("/metrics", 5_000, 200, () => fetch(`${client.controlUrl}/metrics`)),
    repeat("deploy", 20_000, 200, () => deployAwkward(client, ++revision).then(() => ({ status: 200 }))),
  ]);
  return failures;
}
