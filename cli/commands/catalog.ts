import type { Command } from "commander";
import type { BuildRecord, LibraryLogic, ProcessSummary, ProjectSummary, Revision } from "../../shared/api/releases.ts";
import { formatDiagnostic } from "../../shared/build/diagnostic.ts";
import { path } from "../api.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { examples } from "../example.ts";
import { printList, readList } from "../list.ts";
import { json, paint, print, safe } from "../output.ts";
import { wholeNumber } from "../whole-number.ts";

export function defineProjects(command: Command): void {
  command.addHelpText("after", examples("projects")).action(async (options: ServerOptions) => {
    printList(options, await readList<ProjectSummary>(connect(options), "/projects"), "No project is deployed", {
      project: (each) => each.name,
      revision: (each) => each.revision,
      processes: (each) => each.processes,
      triggers: (each) => each.triggers,
      deployed: (each) => each.createdAt,
      by: (each) => each.author,
    });
  });
}

export function defineProcesses(command: Command): void {
  command
    .argument("[words...]", "words to find in names, scenarios, descriptions and tags")
    .option("--project <name>", "only in this project")
    .option("--scenario <name>", "only in this scenario")
    .option("--tag <tag>", "only with this tag")
    .addHelpText("after", examples("processes refund", "processes --project shop --tag billing"))
    .action(async (words: string[], options: ServerOptions & { project?: string; scenario?: string; tag?: string }) => {
      const { project, scenario, tag } = options;
      const list = await readList<ProcessSummary>(connect(options), "/processes", {
        project,
        scenario,
        tag,
        q: words.join(" "),
      });
      printList(options, list, "No data process matches", {
        process: (each) => `${each.project}/${each.name}`,
        revision: (each) => each.revision,
        scenario: (each) => each.scenario,
        tags: (each) => each.tags.join(", "),
        description: (each) => each.description,
      });
    });
}

export function defineRevisions(command: Command): void {
  command
    .argument("<project>")
    .option("--limit <n>", "how many, newest first", wholeNumber, 20)
    .addHelpText("after", examples("revisions shop"))
    .action(async (project: string, options: ServerOptions & { limit: number }) => {
      const list = await readList<Revision & { live: boolean }>(
        connect(options),
        path`/projects/${project}/revisions`,
        {},
        options.limit,
      );
      printList(options, list, "", {
        revision: (each) => (each.live ? { text: `${each.revision} (live)`, style: "green" } : each.revision),
        deployed: (each) => each.createdAt,
        by: (each) => each.author,
        from: (each) => each.commit?.slice(0, 8) ?? each.origin,
        message: (each) => each.message || { text: each.summary, style: "dim" },
      });
    });
}

function describeBuild({ createdAt, author, origin, revision, diagnostics }: BuildRecord): string {
  const outcome = revision === null ? paint("red", "failed") : paint("green", `revision ${revision}`);
  return [
    `${createdAt}  ${safe(author)}  ${origin}  ${outcome}`,
    ...diagnostics.map((each) => `  ${safe(formatDiagnostic(each))}`),
  ].join("\n");
}

export function defineBuilds(command: Command): void {
  command
    .argument("<project>")
    .option("--limit <n>", "how many, newest first", wholeNumber, 20)
    .addHelpText("after", examples("builds shop"))
    .action(async (project: string, options: ServerOptions & { limit: number }) => {
      const list = await readList<BuildRecord>(connect(options), path`/projects/${project}/builds`, {}, options.limit);
      print(options, list, () => list.items.map(describeBuild).join("\n") || "No builds");
    });
}

export function defineLibrary(command: Command): void {
  command.addHelpText("after", examples("library")).action(async (options: ServerOptions) => {
    const usesOf = ({ uses }: LibraryLogic): string =>
      Array.from(
        Map.groupBy(uses, ({ project, revision }) => `${project} at ${revision}`),
        ([user, { length }]) => (length > 1 ? `${user} (${length} uses)` : user),
      ).join(", ");
    printList(
      options,
      await readList<LibraryLogic>(connect(options), "/library"),
      "No project publishes library logic",
      {
        logic: (each) => each.name,
        owner: (each) => each.project,
        revision: (each) => (each.published ? each.revision : "withdrawn"),
        "used by": usesOf,
      },
    );
  });
}

export function defineOpenApi(command: Command): void {
  command
    .argument("<project>")
    .option("--revision <number>", "by default, the live one", wholeNumber)
    .addHelpText("after", examples("openapi shop > shop.openapi.json"))
    .action(async (project: string, options: ServerOptions & { revision?: number }) => {
      const document = await connect(options).get(path`/projects/${project}/openapi.json`, {
        query: { revision: options.revision },
      });
      print(options, document, () => json(document));
    });
}
