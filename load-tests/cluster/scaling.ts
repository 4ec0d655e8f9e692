import { setTimeout as sleep } from "node:timers/promises";
import { VALKEY_CONFIG } from "../../cli/supervisor/valkey.ts";
import { startWeb } from "../../tests/support/servers/web.ts";
import { createUnit } from "../../tests/support/services.ts";
import { until } from "../../tests/support/until.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { seededRandom } from "../chaos/faults.ts";
import { figure, printTable, printTarget } from "../harness/figures.ts";
import { load } from "../harness/load.ts";
import { totalOf } from "../harness/stored.ts";
import { usageDuring } from "../harness/usage.ts";

/** With the default, one worker would hold the whole load, and all would wait on this machine's CPU instead. */
const SLOTS = 64;
const WAIT_MS = 2_000;

const LOGIC = `
import { HttpAgent } from "logicrail/sdk";
export const main = async () => (await (await HttpAgent.acquire("slow")).fetch("/")).json();`;

/** A backlog of tasks that each wait for an HTTP server, drained by ever more workers. */
export async function runScaling(quick: boolean): Promise<void> {
  const seconds = quick ? 3 : 10;
  const random = seededRandom(1);
  let answered = 0;
  const web = await startWeb(async () => {
    await sleep(WAIT_MS * (0.5 + random()));
    web.seen.length = 0;
    return { answered: ++answered };
  });
  const unit = await createUnit({
    redisUrl: (await startValkey(VALKEY_CONFIG)).url,
    env: { LOGICRAIL_SLOTS: `${SLOTS}` },
  });
  await unit.serve(["control", "history"]);
  await unit.serve(["gateway"]);
  await unit.deploy({
    "logicrail.yaml": {
      project: "waiting",
      agents: { slow: { type: "http", url: web.url } },
      processes: { wait: { logic: [{ file: "wait.js", agents: ["slow"] }] } },
      triggers: {
        route: { type: "http", method: "POST", path: "/wait", mode: "async", auth: "public", processes: ["wait"] },
      },
    },
    "wait.js": LOGIC,
  });

  const target = { url: `${unit.gatewayUrl}/wait`, body: "{}", expect: { status: 202, text: "executionId" } };
  const rows: { workers: number; perSecond: number; cores: number }[] = [];
  let [accepted, running] = [0, 0];
  // Few callers keep jobs small. A worker takes a job whole, so ever larger ones would flatter the later rows.
  while (accepted < 10 * SLOTS * (seconds + 10))
    accepted += (await load(target, { connections: 2, seconds: 1 })).replies;
  for (const workers of [1, 2, 4, 8]) {
    await Promise.all(Array.from({ length: workers - running }, () => unit.serve(["worker"])));
    running = workers;
    const warm = answered + SLOTS * workers;
    await until(() => answered > warm);
    const [before, startedAt] = [answered, performance.now()];
    const { total } = await usageDuring(process.pid, () => sleep(seconds * 1000));
    const elapsed = (performance.now() - startedAt) / 1000;
    rows.push({ workers, perSecond: (answered - before) / elapsed, cores: total.cpuSeconds / elapsed });
  }
  const finished = answered - running * SLOTS;
  const stored = await totalOf(unit, "/executions?status=success");
  if (answered + running * SLOTS > accepted) throw new Error("The backlog ran out during the run");
  if (stored < finished) throw new Error(`History has ${stored} successes, and ${finished} calls were answered`);

  const shareOf = ({ workers, perSecond }: (typeof rows)[0]): number => perSecond / workers / (rows[0]?.perSecond ?? 0);
  printTable(`Tasks that wait ${WAIT_MS} ms for an HTTP server, with ${SLOTS} slots a worker`, rows, {
    workers: ({ workers }) => workers,
    "executions/s": ({ perSecond }) => figure(perSecond),
    "cores in use": ({ cores }) => figure(cores),
    "of linear": (row) => figure(100 * shareOf(row), "%"),
  });
  printTarget(
    rows.every((row) => shareOf(row) >= 0.9),
    "90% of linear or better, from 1 to 8 workers",
  );
}
