import { startProduct } from "../../tests/support/product.ts";
import { figure, median, printTable, printTarget } from "../harness/figures.ts";
import { load } from "../harness/load.ts";
import { totalOf } from "../harness/stored.ts";
import { busyProject } from "./project.ts";

const WAITING = 100_000;
const FLOOD = 80_000;
const CONNECTIONS = 4;

/** A sync route's p99, and how long another project's background work takes, with and without a backlog. */
export async function measureBacklog(seconds: number): Promise<void> {
  const rows = [];
  for (const ms of [0, 5]) {
    const product = await startProduct({ projects: [busyProject("a"), busyProject("b")] });
    const target = { url: `${product.gatewayUrl}/a/now`, body: "{}", expect: { status: 200, text: '"done":true' } };
    const waiting = async (): Promise<number> => (await product.api("/load")).body.backlogs[0]?.count ?? 0;

    async function measure(): Promise<{ p99Ms: number; otherMs: number }> {
      const { p99Ms } = await load(target, { connections: CONNECTIONS, seconds });
      const times = [];
      for (let round = 0; round < 15; round++) {
        const startedAt = performance.now();
        const { headers } = await product.gateway("/b/later", { json: {} });
        await product.gateway(`${headers.get("location")}?wait=1m`);
        times.push(performance.now() - startedAt);
      }
      return { p99Ms, otherMs: median(times) };
    }

    await measure();
    const idle = await measure();
    while ((await waiting()) < 2 * FLOOD) await product.gateway("/a/flood", { json: { count: FLOOD, ms } });
    const [before, startedAt] = [await waiting(), performance.now()];
    const loaded = await measure();
    const left = await waiting();
    if (left < WAITING) throw new Error(`The backlog fell to ${left} before the measurement ended`);
    rows.push({ ms, idle, loaded, drained: (1000 * (before - left)) / (performance.now() - startedAt) });
    await totalOf(product, "/executions?project=b");
    await product.stop("SIGKILL");
  }
  printTable(
    `With over ${figure(WAITING)} background executions waiting; sync calls on ${CONNECTIONS} connections`,
    rows,
    {
      "each computes": ({ ms }) => (ms ? `${ms} ms` : "nothing"),
      "sync p99, idle": ({ idle }) => figure(idle.p99Ms, " ms"),
      "sync p99": ({ loaded }) => figure(loaded.p99Ms, " ms"),
      "other project, idle": ({ idle }) => figure(idle.otherMs, " ms"),
      "other project": ({ loaded }) => figure(loaded.otherMs, " ms"),
      "backlog drained/s": ({ drained }) => figure(drained),
    },
  );
  const worst = Math.max(...rows.map(({ idle, loaded }) => loaded.p99Ms / idle.p99Ms));
  printTarget(worst <= 3, `a sync route's p99 is ${figure(worst)}x its idle value (at most 3x)`);
}
