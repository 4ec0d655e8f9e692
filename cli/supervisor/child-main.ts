// The program of each child of `up` that runs services: `child-main.ts NAME SERVICE…`.
import { Problem } from "../../shared/model/problem.ts";
import { readSettings } from "../../shared/service/settings.ts";
import { createLog } from "../../shared/telemetry/log.ts";
import { answerWith, ask, type Report, send } from "./channel.ts";
import { runServices } from "./run-services.ts";
import type { ServiceName } from "./services.ts";
import { stopRequested } from "./signals.ts";

const [child = "", ...names] = process.argv.slice(2);
const settings = readSettings(process.env);
const log = createLog({ level: settings.logLevel, name: child });

/** The supervisor itself waits a while for children that do not answer. */
const SUPERVISOR_PATIENCE_MS = 8_000;

async function report(withMetrics: boolean): Promise<Report> {
  const all = await ask(process, withMetrics, SUPERVISOR_PATIENCE_MS);
  return all ?? { whyNotReady: ["The supervisor does not answer"], metrics: [] };
}

try {
  const running = await runServices({ names: names as ServiceName[], settings, log, supervised: { child, report } });
  const stop = stopRequested();
  answerWith(process, running.report);
  await send(process, { type: "ready" });
  await stop;
  await running.stop();
  process.exit(0);
} catch (error) {
  const cause = error instanceof Problem ? error.message : `${child} could not start: ${(error as Error).stack}`;
  await send(process, { type: "failed", cause });
  process.exit(1);
}
