import type { Command } from "commander";
import { examples } from "../example.ts";
import { print, safe, withProgress } from "../output.ts";

export function defineCheck(command: Command): void {
  command
    .argument("[dir]", "the project's folder", ".")
    .addHelpText("after", examples("check shop", "check --json"))
    .action(async (dir: string, options: { json?: true }) => {
      const checked = await withProgress("Building", async (onProgress) =>
        (await import("../develop/check.ts")).checkProject(dir, onProgress),
      );
      const { project, processes, logic, triggers, cases } = checked;
      const counts = `data processes: ${processes}, logic: ${logic}, triggers: ${triggers}, test cases: ${cases}`;
      print(options, checked, () => `No problems in ${safe(project)} (${counts})`);
    });
}
