import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { Comparison, Deployment, Preview } from "../../shared/api/releases.ts";
import { path } from "../api.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { describeChange, describeDeployment } from "../describe-deployment.ts";
import { examples } from "../example.ts";
import { EXIT, usageProblem } from "../exit.ts";
import { paint, print, safe, withProgress } from "../output.ts";
import { wholeNumber } from "../whole-number.ts";

const UPGRADE = "move the pins of library logic to their published revisions";
const LINE_STYLES = { "+": "green", "-": "red", "@": "cyan" } as const;

export function defineDeploy(command: Command): void {
  command
    .argument("[dir]", "the project's folder", ".")
    .option("-m, --message <text>", "what this revision is for")
    .option("--upgrade", UPGRADE)
    .option("--base <revision>", "the folder already holds the edits up to this revision", wholeNumber)
    .option("--force", "overwrite edits that were made elsewhere")
    .addHelpText("after", examples('deploy shop -m "Round prices down"', "deploy --upgrade --server production"))
    .action(
      async (
        dir: string,
        options: ServerOptions & { message?: string; upgrade?: true; base?: number; force?: true },
      ) => {
        const { message, force, base: baseRevision } = options;
        const api = connect(options);
        const upgrade = options.upgrade ? "all" : "none";
        const result = await withProgress("Reading the project", async (onProgress) =>
          (await import("../deploy.ts")).deployFolder({ api, dir, message, force, baseRevision, upgrade, onProgress }),
        );
        print(options, result, () => describeDeployment(result, api.url));
      },
    );
}

function describeComparison({ changes, patches, notes = [], overwrites = [] }: Comparison & Partial<Preview>): string {
  const paintLine = (line: string): string =>
    line
      .split("\t")
      .map((part) => paint(LINE_STYLES[line[0] as "+"] ?? "none", part))
      .join("\t");
  return [
    ...(changes.length > 0 ? changes.map(describeChange) : ["No changes"]),
    ...patches.flatMap(({ patch }) => ["", ...patch.trimEnd().split("\n").map(paintLine)]),
    ...notes.map(safe),
    ...overwrites.map((file) =>
      paint("yellow", `${file} was edited elsewhere; a deploy would stop rather than overwrite it`),
    ),
  ].join("\n");
}

export function defineDiff(command: Command): void {
  command
    .argument("[dir]", "the folder to compare with what is deployed", ".")
    .option("--upgrade", UPGRADE)
    .option("--project <name>", "compare two revisions of this project instead")
    .option("--from <revision>", "with --project; by default the one before --to", wholeNumber)
    .option("--to <revision>", "with --project; by default the live one", wholeNumber)
    .option("--exit-code", "exit with 1 if there are changes")
    .addHelpText("after", examples("diff shop", "diff --project shop --from 3 --to 5"))
    .action(
      async (
        dir: string,
        options: ServerOptions & { upgrade?: true; project?: string; from?: number; to?: number; exitCode?: true },
      ) => {
        const { project, from, to } = options;
        if (!project && (from || to)) throw usageProblem("--from and --to compare revisions, and need --project");
        const api = connect(options);
        const upgrade = options.upgrade ? "all" : "none";
        const result = project
          ? await api.get<Comparison>(path`/projects/${project}/diff`, { query: { from, to } })
          : await withProgress("Reading the project", async (onProgress) =>
              (await import("../deploy.ts")).previewFolder({ api, dir, upgrade, onProgress }),
            );
        print(options, result, () => describeComparison(result));
        if (options.exitCode && result.changes.length > 0) process.exitCode = EXIT.failed;
      },
    );
}

export function definePull(command: Command): void {
  command
    .argument("[project]", "by default, the project in the current folder")
    .argument("[dir]", "by default the current folder if it holds this project, or else a folder of its name")
    .option("--revision <number>", "by default, the live one", wholeNumber)
    .option("--force", "overwrite edits in the folder")
    .addHelpText("after", examples("pull", "pull shop ./shop --revision 3"))
    .action(
      async (
        named: string | undefined,
        dir: string | undefined,
        options: ServerOptions & { revision?: number; force?: true },
      ) => {
        const [{ pull }, { loadProject, projectFolder }] = await Promise.all([
          import("../pull.ts"),
          import("../../shared/project/load.ts"),
        ]);
        const here =
          !named || (!dir && existsSync("logicrail.yaml"))
            ? loadProject(projectFolder(), process.env).project
            : undefined;
        const project = named ?? (here as string);
        const folder = resolve(dir ?? (project === here ? "." : project));
        const result = await pull({
          api: connect(options),
          project,
          folder,
          revision: options.revision,
          force: options.force,
        });
        const { revision, written, removed, kept, outside, env } = result;
        const own = written.filter((file) => !file.includes("node_modules/"));
        const remarks = {
          Written: own,
          Removed: removed,
          "Kept, with edits of yours": kept,
          "Not written, being outside the folder": outside,
          "Set these variables to deploy it": env,
        };
        print(options, result, () =>
          [
            `Pulled ${project}, revision ${revision}, into ${folder}`,
            ...Object.entries(remarks).flatMap(([label, names]) =>
              names.length > 0 ? `${label}: ${names.join(", ")}` : [],
            ),
            ...(own.length < written.length
              ? [
                  "node_modules has only the files that logic imports; to have whole packages, remove it and run npm install",
                ]
              : []),
          ]
            .map(safe)
            .join("\n"),
        );
      },
    );
}

export function defineRollback(command: Command): void {
  command
    .argument("<project>")
    .argument("[revision]", "by default, the one before", wholeNumber)
    .option("-m, --message <text>", "why")
    .addHelpText("after", examples("rollback shop", "rollback shop 3"))
    .action(async (project: string, revision: number | undefined, options: ServerOptions & { message?: string }) => {
      const api = connect(options);
      const result = await api.post<Deployment & { restores: number }>(path`/projects/${project}/rollback`, {
        body: { revision, message: options.message },
      });
      print(
        options,
        result,
        () => `Rolled back to revision ${result.restores}\n${describeDeployment(result, api.url)}`,
      );
    });
}

export function defineUndeploy(command: Command): void {
  command
    .argument("<project>")
    .addHelpText("after", examples("undeploy shop"))
    .action(async (project: string, options: ServerOptions) => {
      await connect(options).delete(path`/projects/${project}`);
      print(
        options,
        { project, undeployed: true },
        () => `Undeployed ${safe(project)}. Its history stays, and \`logicrail rollback\` brings it back.`,
      );
    });
}
