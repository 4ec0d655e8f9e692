import { z } from "zod";
import { manifest, processSummary } from "../../../shared/api/releases.ts";
import type { LogicUse, Trigger } from "../../../shared/model/release.ts";
import { PROJECT_FILE } from "../../../shared/project/diagnostic.ts";
import { parseProject } from "../../../shared/project/parse.ts";
import type { LogicSpec } from "../../../shared/project/schema.ts";
import { readLibraryRevision } from "./library.ts";
import { fileOf, readTexts, type Stores, type Version } from "./store.ts";

const logic = z.object({
  id: z.uuid(),
  name: z.string(),
  revision: z.int(),
  file: z.string().nullable().describe("Null for library logic"),
  origin: manifest.shape.files.element.shape.origin.nullable(),
  style: manifest.shape.builds.element.shape.style,
  labels: z.array(z.string()).describe("The event labels that its code can be seen to emit"),
  agents: z.record(z.string(), z.string()),
  variables: z.record(z.string(), z.string()),
});

export const definition = z.object({
  project: z.string(),
  revision: z.int(),
  shareEventsWith: z.array(z.string()),
  library: z.array(z.object({ name: z.string(), file: z.string() })),
  agents: z
    .array(z.object({ name: z.string(), type: z.string() }))
    .describe("Their settings may hold credentials, and are not shown"),
  processes: z.array(
    processSummary.omit({ project: true, triggers: true }).extend({
      logic: z.array(logic),
      aggregator: logic.optional(),
      timeoutMs: z.int(),
      memoryBytes: z.int(),
      isolation: z.enum(["shared", "fresh"]),
      retry: z.object({ attempts: z.int(), backoffMs: z.int(), maxBackoffMs: z.int() }),
      concurrency: z.int().optional(),
    }),
  ),
  triggers: z
    .array(z.looseObject({ id: z.uuid(), name: z.string(), type: z.string(), paused: z.boolean() }))
    .describe("With the keys of the project file, defaults filled in, durations in milliseconds, and no hmac secret"),
});
export type Definition = z.output<typeof definition>;

function withoutSecret(trigger: Trigger): Trigger {
  if (trigger.type !== "http" || typeof trigger.auth !== "object") return trigger;
  return { ...trigger, auth: { hmac: { ...trigger.auth.hmac, secret: "" } } };
}

/** A release as a viewer may see it, with each logic tied to its source. */
export async function definitionOf(stores: Stores, { release, snapshot }: Version): Promise<Definition> {
  const texts = await readTexts(stores, release.project, [fileOf(snapshot, PROJECT_FILE)]);
  const project = parseProject(texts.get(PROJECT_FILE) as string, snapshot.env);
  const builds = new Map(snapshot.builds.map((build) => [build.file, build]));
  const origins = new Map(snapshot.files.map(({ path, origin }) => [path, origin]));

  async function describe(
    { bundle: _bundle, ...use }: LogicUse,
    { file }: Partial<LogicSpec> = {},
  ): Promise<z.output<typeof logic>> {
    const { style = "module", labels = [] } =
      (file ? builds.get(file) : await readLibraryRevision(stores, use.name, use.revision)) ?? {};
    return { ...use, file: file ?? null, origin: origins.get(file ?? "") ?? null, style, labels };
  }

  const processes = release.processes.map(async (process, index) => {
    const spec = project.processes[index];
    const chain = await Promise.all(process.logic.map((use, position) => describe(use, spec?.logic[position])));
    return {
      ...process,
      logic: chain,
      aggregator: process.aggregator && (await describe(process.aggregator, spec?.aggregator)),
    };
  });
  return {
    ...release,
    library: project.library,
    agents: release.agents.map(({ name, type }) => ({ name, type })),
    processes: await Promise.all(processes),
    triggers: release.triggers.map((trigger) => ({
      ...withoutSecret(trigger),
      paused: stores.catalog.isPaused(trigger.id),
    })),
  };
}
