import type { BuildRecord, Deployment, Origin } from "../../../shared/api/releases.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import { diagnosticsOf } from "../../../shared/project/diagnostic.ts";
import type { Call } from "../route.ts";
import type { Stores } from "./store.ts";

const KEPT_BUILDS = 200;

export async function recordBuild(
  { redis }: Stores,
  project: string,
  build: Omit<BuildRecord, "createdAt" | "status">,
): Promise<void> {
  const diagnostics = build.diagnostics
    .slice(0, 100)
    .map((each) => ({ ...each, message: each.message.slice(0, 1000) }));
  const record: BuildRecord = {
    createdAt: new Date().toISOString(),
    status: build.revision === null ? "error" : "success",
    ...build,
    diagnostics,
  };
  const key = KEYS.builds(project);
  await Promise.all([redis.client.lpush(key, JSON.stringify(record)), redis.client.ltrim(key, 0, KEPT_BUILDS - 1)]);
}

/** Keeps a deploy among the project's builds, whether it succeeds or is refused. */
export async function asBuild(
  stores: Stores,
  { params: { project }, caller, note }: Call<"/:project">,
  origin: Origin,
  deploy: () => Promise<Deployment>,
): Promise<Deployment> {
  const build = { author: caller.name, origin };
  const result = await deploy().catch(async (error) => {
    await recordBuild(stores, project, { ...build, revision: null, diagnostics: diagnosticsOf(error) });
    throw error;
  });
  if (result.changed) await recordBuild(stores, project, { ...build, revision: result.revision, diagnostics: [] });
  note({ revision: result.revision, details: { origin, changed: result.changed } });
  return result;
}
