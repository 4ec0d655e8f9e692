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

/** With the default, one worker would hold the whole load, and all would wait on this machine's CPU instead. */
const SLOTS = 64;
const WAIT_MS = 500;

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
  const rows: { workers: number; perSecond: number }[] = [];
  let [accepted, running] = [0, 0];
  while (accepted < 30 * SLOTS * (seconds + 15))
    accepted += (await load(target, { connections: 64, seconds: 1 })).replies;
  for (const workers of [1, 2, 4, 8]) {
    await Promise.all(Array.from({ length: workers - running }, () => unit.serve(["worker"])));
    running = workers;
    const warm = answered + 4 * SLOTS * workers;
    await until(() => answered > warm);
    const [before, startedAt] = [answered, performance.now()];
    await sleep(seconds * 1000);
    rows.push({ workers, perSecond: ((answered - before) * 1000) / (performance.now() - startedAt) });
  }
  const finished = answered - running * SLOTS;
  const stored = await totalOf(unit, "/executions?status=success");
  if (answered + running * SLOTS > accepted) throw new Error("The backlog ran out during the run");
  if (stored < finished) throw new Error(`History has ${stored} successes, and ${finished} calls were answered`);

  const shareOf = ({ workers, perSecond }: (typeof rows)[0]): number => perSecond / workers / (rows[0]?.perSecond ?? 0);
  printTable(`Tasks that wait ${WAIT_MS} ms for an HTTP server, with ${SLOTS} slots a worker`, rows, {
    workers: ({ workers }) => workers,
    "executions/s": ({ perSecond }) => figure(perSecond),
    "of linear": (row) => figure(100 * shareOf(row), "%"),
  });
  printTarget(
    rows.every((row) => shareOf(row) >= 0.9),
    "90% of linear or better, from 1 to 8 workers",
  );
}
