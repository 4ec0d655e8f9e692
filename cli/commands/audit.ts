import type { Command } from "commander";
import type { AuditEntry } from "../../shared/api/access.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { examples } from "../example.ts";
import { printList, readList } from "../list.ts";
import { wholeNumber } from "../whole-number.ts";

type Filters = Partial<Record<"project" | "actor" | "action" | "from" | "to", string>>;

export function defineAudit(command: Command): void {
  command
    .option("--project <name>", "only in this project")
    .option("--actor <name>", "only by this user or key")
    .option("--action <action>", "such as key.create, or key for all of its kind")
    .option("--from <time>", "ISO 8601")
    .option("--to <time>", "ISO 8601")
    .option("--limit <n>", "how many, newest first", wholeNumber, 50)
    .addHelpText("after", examples("audit --project shop --action secret"))
    .action(async (options: ServerOptions & Filters & { limit: number }) => {
      const { project, actor, action, from, to, limit } = options;
      printList(
        options,
        await readList<AuditEntry>(connect(options), "/audit", { project, actor, action, from, to }, limit),
        "No entries",
        {
          time: (entry) => entry.at,
          actor: (entry) => entry.actor,
          action: (entry) => entry.action,
          project: (entry) => entry.project,
          revision: (entry) => entry.revision,
          target: (entry) => entry.target,
          details: ({ details = {} }) =>
            Object.entries(details)
              .map(([key, value]) => `${key}=${JSON.stringify(value)}`)
              .join(" "),
        },
      );
    });
}
