import { Argument, type Command } from "commander";
import { examples } from "../example.ts";
import { addSettingFlags, environmentOf } from "../supervisor/flags.ts";
import { SERVICE_NAMES, type ServiceName } from "../supervisor/services.ts";

const NOTE = `
Every service needs LOGICRAIL_REDIS_URL. history needs LOGICRAIL_CLICKHOUSE_URL, and the
others reach it at LOGICRAIL_HISTORY_URL, its control port, unless it runs in their process.`;

export function defineServe(command: Command): void {
  addSettingFlags(command)
    .addArgument(new Argument("<service...>", "what to run in this process").choices(SERVICE_NAMES))
    .addHelpText("after", NOTE)
    .addHelpText("after", examples("serve worker", "serve control history --host 0.0.0.0"))
    .action(async (names: ServiceName[], options) => {
      const { serve } = await import("../supervisor/serve.ts");
      await serve([...new Set(names)], environmentOf(options));
    });
}
