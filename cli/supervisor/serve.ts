import { Problem } from "../../shared/model/problem.ts";
import { settingName } from "../../shared/model/setting-name.ts";
import { readSettings } from "../../shared/service/settings.ts";
import { createLog } from "../../shared/telemetry/log.ts";
import { EXIT, usageProblem } from "../exit.ts";
import { requireAddons } from "./requirements.ts";
import { runServices } from "./run-services.ts";
import type { ServiceName } from "./services.ts";
import { stopRequested } from "./signals.ts";

function requireSetting(environment: NodeJS.ProcessEnv, key: string, meaning: string): void {
  if (!environment[settingName(key)]) throw usageProblem(`Set ${settingName(key)} to ${meaning}.`);
}

/** Runs services against the user's own stores until it is asked to stop. */
export async function serve(names: ServiceName[], environment: NodeJS.ProcessEnv): Promise<never> {
  requireSetting(
    environment,
    "redisUrl",
    "your Redis, such as redis://127.0.0.1:6379, or use `logicrail up`, which has its own",
  );
  if (names.includes("history"))
    requireSetting(environment, "clickhouseUrl", "your ClickHouse, such as http://127.0.0.1:8123");
  else
    requireSetting(environment, "historyUrl", "the control port of the history service, such as http://history:7401");
  const settings = readSettings(environment);
  if (names.includes("worker")) requireAddons(["isolated-vm"]);
  if (names.includes("history") && settings.clickhouseUrl?.startsWith("chdb:")) requireAddons(["chdb"]);

  const log = createLog({ level: settings.logLevel, name: names.join("+") });
  // As a container's first process it would otherwise ignore SIGTERM while it waits for its stores.
  const stop = stopRequested();
  try {
    const running = await Promise.race([runServices({ names, settings, log }), stop]);
    if (running) {
      log.info({ gatewayUrl: running.gatewayUrl, controlUrl: running.controlUrl }, "Ready");
      await stop;
      log.info("Stopping");
      await running.stop();
    }
  } catch (error) {
    const isExplained = error instanceof Problem || "syscall" in (error as Error);
    log.fatal(isExplained ? {} : { err: error }, (error as Error).message);
    process.exit(EXIT.failed);
  }
  process.exit(0);
}
