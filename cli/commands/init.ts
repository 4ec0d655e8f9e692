import type { Command } from "commander";
import { examples } from "../example.ts";
import { print, safe } from "../output.ts";

const quoted = (word: string): string => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function defineInit(command: Command): void {
  command
    .argument("[dir]", "the folder to make it in. A project that is there gets current types and schemas", ".")
    .option("--name <name>", "the project's name; by default the folder's")
    .addHelpText("after", examples("init shop", "init . --name shop"))
    .action(async (dir: string, options: { name?: string; json?: true }) => {
      const { scaffold, schemaLine } = await import("../develop/scaffold.ts");
      const result = scaffold(dir, options.name);
      const { folder, created, written } = result;
      const next = created
        ? [
            `Made the project ${created.project}. Next:`,
            `  logicrail test ${quoted(dir)}`,
            `  logicrail up ${quoted(dir)}`,
            `  curl http://127.0.0.1:7400${created.route} -d '{"name": "Ada"}'`,
          ]
        : ["For an editor to complete logicrail.yaml, its first line must be:", `  ${schemaLine("project")}`];
      print(options, result, () =>
        [`Wrote to ${folder}:`, ...written.map((file) => `  ${file}`), ...next].map(safe).join("\n"),
      );
    });
}
