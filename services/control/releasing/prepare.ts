import type { Change, Deployment, LogicBuild, Origin, Upgrade } from "../../../shared/api/releases.ts";
import type { Write } from "../../../shared/catalog/catalog.ts";
import { composeRelease } from "../../../shared/project/compose.ts";
import { projectProblem } from "../../../shared/project/diagnostic.ts";
import type { Project } from "../../../shared/project/parse.ts";
import { routesOf } from "../../../shared/project/routes.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { changesBetween } from "./changes.ts";
import { checkRelease } from "./checks.ts";
import { linkLibrary } from "./library.ts";
import { createNumbering, numberRelease } from "./numbers.ts";
import type { Snapshot, Version } from "./store.ts";

/** A project that is built, on its way to being a revision. */
export interface Candidate {
  project: Project;
  origin: Origin;
  /** A file without an origin gets the candidate's, unless it is as the live revision has it. */
  files: { path: string; hash: string; origin?: Origin }[];
  builds: LogicBuild[];
  /** By hash: what the server may not have yet. */
  texts: Map<string, string>;
  bundles: Map<string, object>;
  upgrade: Upgrade;
  /** By default those of the live revision. */
  pins?: Snapshot["pins"];
}

export interface Prepared extends Version {
  changes: Change[];
  /** Whether it differs from the live revision at all. */
  changed: boolean;
  notes: string[];
}

interface Preparation {
  candidate: Candidate;
  live: Version;
  revision: number;
  isDraft?: boolean;
  /** Gets the new revision numbers and library entries. Without it, nothing is stored. */
  write?: Write;
}

const bundlesOf = ({ builds }: Snapshot): string =>
  builds
    .map(({ bundle }) => bundle)
    .sort()
    .join();

/** Works out the release that a candidate would be. Throws a `projectProblem` if it cannot be deployed. */
export async function prepare(
  context: ServiceContext,
  { candidate, live, revision, isDraft, write = () => {} }: Preparation,
): Promise<Prepared> {
  const { project, builds, upgrade, pins = live.snapshot.pins } = candidate;
  const numbering = createNumbering(context, write, isDraft ? revision : undefined);
  const library = await linkLibrary(context, { project, builds, revision, pins, upgrade, numbering, write });
  const release = { ...composeRelease(project, builds, library.find), revision };
  await numberRelease(release, numbering);
  const { faults, notes } = await checkRelease(release, context);
  if (faults.length > 0) throw projectProblem(faults.map(project.locate));

  const origins = new Map(live.snapshot.files.map(({ path, hash, origin }) => [hash + path, origin]));
  const files = candidate.files.map(({ path, hash, origin = origins.get(hash + path) ?? candidate.origin }) => ({
    path,
    hash,
    origin,
  }));
  const snapshot: Snapshot = {
    files: files.sort((a, b) => (a.path < b.path ? -1 : 1)),
    builds,
    env: project.env,
    pins: library.pins,
  };
  const changes = changesBetween(live, { release, snapshot });
  const changed = changes.length > 0 || bundlesOf(snapshot) !== bundlesOf(live.snapshot);
  return { release, snapshot, changes, changed, notes: [...library.notes, ...notes] };
}

export function deploymentOf({ release, snapshot, changed, changes, notes }: Prepared, revision: number): Deployment {
  const routes = routesOf(release)
    .filter(({ enabled }) => enabled)
    .map(({ name, method, path, auth }) => ({
      trigger: name,
      method,
      path,
      auth: typeof auth === "object" ? ("hmac" as const) : auth,
    }));
  const emits = snapshot.builds.filter(({ labels }) => labels.length > 0).map(({ file, labels }) => ({ file, labels }));
  return { project: release.project, revision, changed, changes, routes, emits, notes };
}
