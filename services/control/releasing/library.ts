import type { LibraryLogic, LogicBuild, Upgrade } from "../../../shared/api/releases.ts";
import type { Write } from "../../../shared/catalog/catalog.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import type { Release } from "../../../shared/model/release.ts";
import type { Compiled, FindLibraryLogic } from "../../../shared/project/compose.ts";
import { type Fault, projectProblem, suggest } from "../../../shared/project/diagnostic.ts";
import { libraryId } from "../../../shared/project/identity.ts";
import type { Project } from "../../../shared/project/parse.ts";
import { chainOf } from "../../../shared/project/uses.ts";
import { logicOf, type Numbering } from "./numbers.ts";
import type { Snapshot, Stores } from "./store.ts";

type Entry = Omit<LibraryLogic, "uses">;

/** Where a revision of a library logic was first published, which is where its source is. */
export interface LibraryRevision extends Compiled {
  labels: string[];
  source: { project: string; revision: number; file: string };
}

const fieldOf = (name: string, revision: number): string => `${name}/${revision}`;

export async function readLibrary({ redis }: Stores): Promise<Map<string, Entry>> {
  const entries = (await redis.client.hvals(KEYS.library)).map((stored): Entry => JSON.parse(stored));
  return new Map(entries.map((entry) => [entry.name, entry]));
}

export async function readLibraryRevision(
  { redis }: Stores,
  name: string,
  revision: number,
): Promise<LibraryRevision | undefined> {
  return JSON.parse((await redis.client.hget(KEYS.libraryRevisions, fieldOf(name, revision))) ?? "null") ?? undefined;
}

/** The uses of every logic in these releases, by its id. */
export function usesIn(releases: Release[]): Map<string, LibraryLogic["uses"]> {
  const uses = releases.flatMap(({ project, processes }) =>
    processes.flatMap((process) =>
      logicOf(process).map(({ id, revision }) => ({ id, use: { project, process: process.name, revision } })),
    ),
  );
  return new Map(
    Array.from(
      Map.groupBy(uses, ({ id }) => id),
      ([id, group]) => [id, group.map(({ use }) => use)],
    ),
  );
}

/** Marks as withdrawn what a project owns and does not list. */
export function withdraw(library: Map<string, Entry>, project: string, listed: Set<string>, write: Write): void {
  for (const entry of library.values()) {
    if (entry.project !== project || !entry.published || listed.has(entry.name)) continue;
    entry.published = false;
    write("HSET", KEYS.library, entry.name, JSON.stringify(entry));
  }
}

interface Linking {
  project: Project;
  builds: LogicBuild[];
  /** The project's revision that is being made. */
  revision: number;
  pins: Snapshot["pins"];
  upgrade: Upgrade;
  numbering: Numbering;
  write: Write;
}

/** Publishes the project's own library logic, and gives those revisions. */
async function publish(
  stores: Stores,
  library: Map<string, Entry>,
  { project, builds, revision, numbering, write }: Linking,
): Promise<Map<string, LibraryRevision>> {
  const built = new Map(builds.map((build) => [build.file, build]));
  const faults = project.library.flatMap(({ name, file }): Fault[] => {
    const path = ["library", name];
    if (!built.has(file)) return [{ path, message: `${file} was not built` }];
    const { id = "", project: owner = project.project, published } = library.get(name) ?? {};
    if (owner === project.project) return [];
    // A name that is still in use keeps its owner, or an upgrade would bring in a stranger's code.
    const isTaken =
      published ||
      usesIn([...stores.catalog.releases().values()].filter((each) => each.project !== project.project)).has(id);
    return isTaken
      ? [
          {
            path,
            message: `project "${owner}" owns the library logic of this name; \`use\` it, or choose another name`,
          },
        ]
      : [];
  });
  if (faults.length > 0) throw projectProblem(faults.map(project.locate));

  const own = project.library.map(({ name, file }) => ({
    id: libraryId(name),
    name,
    ...(built.get(file) as LogicBuild),
  }));
  const numberOf = await numbering(own.map(({ id, bundle }) => ({ id, content: bundle })));
  const revisions = new Map<string, LibraryRevision>();
  for (const { id, name, file, bundle, style, labels } of own) {
    const entry: Entry = { id, name, project: project.project, file, revision: numberOf(id), published: true };
    const stored: LibraryRevision = {
      bundle,
      style,
      labels,
      revision: entry.revision,
      source: { project: project.project, revision, file },
    };
    library.set(name, entry);
    revisions.set(fieldOf(name, entry.revision), stored);
    write("HSET", KEYS.library, name, JSON.stringify(entry));
    write("HSETNX", KEYS.libraryRevisions, fieldOf(name, entry.revision), JSON.stringify(stored));
  }
  withdraw(library, project.project, new Set(own.map(({ name }) => name)), write);
  return revisions;
}

/** Publishes what the project offers, and pins what it uses. */
export async function linkLibrary(
  stores: Stores,
  linking: Linking,
): Promise<{ find: FindLibraryLogic; pins: Snapshot["pins"]; notes: string[] }> {
  const { project, upgrade } = linking;
  const library = await readLibrary(stores);
  const revisions: Map<string, LibraryRevision | undefined> = await publish(stores, library, linking);
  const before = new Map(linking.pins);
  const pins = new Map<string, number>();
  const notes = new Set<string>();

  for (const { use: name, revision: stated } of project.processes.flatMap(chainOf)) {
    if (!name) continue;
    const entry = library.get(name);
    const latest = entry?.published ? entry.revision : undefined;
    const moves = upgrade === "all" || (upgrade === "own" && entry?.project === project.project);
    const revision = stated ?? (moves ? latest : undefined) ?? before.get(name) ?? latest;
    if (revision === undefined) continue;
    const field = fieldOf(name, revision);
    if (!revisions.has(field)) revisions.set(field, await readLibraryRevision(stores, name, revision));
    if (stated) continue;
    pins.set(name, revision);
    if (!latest)
      notes.add(`Library logic "${name}" was withdrawn by its owner; the pinned revision ${revision} keeps working`);
    else if (latest !== revision)
      notes.add(
        `Library logic "${name}" is pinned at revision ${revision}; \`logicrail deploy --upgrade\` moves it to ${latest}`,
      );
  }

  const find: FindLibraryLogic = (name, revision = pins.get(name)) => {
    const found = revisions.get(fieldOf(name, revision ?? 0));
    if (found) return found;
    const entry = library.get(name);
    if (entry?.published)
      return `library logic "${name}" has no revision ${revision}; the published one is ${entry.revision}`;
    const published = [...library.values()].filter((each) => each.published).map((each) => each.name);
    return `no project publishes a library logic "${name}". ${suggest(name, published)}`;
  };
  return { find, pins: [...pins], notes: [...notes] };
}
