import { type Command, Option } from "commander";
import { examples } from "../example.ts";
import { addSettingFlags, environmentOf } from "../supervisor/flags.ts";
import { wholeNumber } from "../whole-number.ts";

export function defineUp(command: Command): void {
  addSettingFlags(command)
    .argument("[dir...]", "project folders to deploy")
    .option("--data <dir>", "where everything is kept; by default your user's data directory (LOGICRAIL_DATA)")
    .addOption(
      new Option("--workers <n>", "worker processes").env("LOGICRAIL_WORKERS").argParser(wholeNumber).default(1),
    )
    .addHelpText("after", examples("up shop", "up --data ./data --port 8080 --workers 4"))
    .action(async (projects: string[], options) => {
      const { up } = await import("../supervisor/up.ts");
      await up(projects, options, environmentOf(options));
    });
}
