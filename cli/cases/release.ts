import type { List } from "../../shared/api/list.ts";
import type { LibraryLogic } from "../../shared/api/releases.ts";
import { Problem } from "../../shared/model/problem.ts";
import type { Bundle, Release } from "../../shared/model/release.ts";
import { type Compiled, composeRelease } from "../../shared/project/compose.ts";
import { loadProject, projectFolder } from "../../shared/project/load.ts";
import type { Project } from "../../shared/project/parse.ts";
import { chainOf } from "../../shared/project/uses.ts";
import type { ServerOptions } from "../connect.ts";
import { buildWithCache } from "./cached-build.ts";

export interface LibrarySources extends ServerOptions {
  /** Folders of projects that publish library logic. */
  library?: string[];
}

type Bundles = Map<string, Bundle>;

const keyOf = (name: string, revision?: number): string => `${name}/${revision ?? ""}`;

/** The revision that a deploy would use: the stated one, else the project's pin, else the published one. */
async function fetchLogic(options: ServerOptions, project: string, name: string, stated?: number) {
  const [{ connect }, { path }, { readList }] = await Promise.all([
    import("../connect.ts"),
    import("../api.ts"),
    import("../list.ts"),
  ]);
  const api = connect(options);
  const pinOf = ({ items }: List<LibraryLogic>): number | undefined =>
    items.find((each) => each.name === name)?.uses.find((use) => use.project === project)?.revision;
  const revision = stated ?? pinOf(await readList(api, "/library"));
  return api.get<{ revision: number; bundle: Bundle }>(path`/library/${name}`, { query: { revision } });
}

/** Builds those data processes and the library logic of these names, and adds their bundles. */
async function build(
  project: Project,
  folder: string,
  processes: Project["processes"],
  used: Set<unknown>,
  bundles: Bundles,
) {
  const library = project.library.filter(({ name }) => used.has(name));
  const built = await buildWithCache({ ...project, processes, library }, folder);
  for (const [hash, bundle] of built.bundles) bundles.set(hash, bundle);
  const published = library.map(({ name, file }): [string, Compiled] => {
    const { bundle, style } = built.builds.find((each) => each.file === file) as Omit<Compiled, "revision">;
    return [name, { bundle, style, revision: 1 }];
  });
  return { builds: built.builds, published };
}

/**
 * What a deploy would make of the named data processes, with their bundles added to `bundles`. Library logic comes from
 * the project's own folder, else from another that is given, and only failing those from a server.
 */
export async function buildRelease(
  whole: Project,
  folder: string,
  names: Set<string>,
  sources: LibrarySources,
  bundles: Bundles,
): Promise<Release> {
  const processes = whole.processes.filter(({ name }) => names.has(name));
  const uses = processes.flatMap(chainOf);
  const used = new Set(uses.map(({ use }) => use));
  const { builds, published } = await build(whole, folder, processes, used, bundles);
  const local = new Map<string, Compiled>();
  for (const other of (sources.library ?? []).map((each) => projectFolder(each))) {
    published.unshift(...(await build(loadProject(other, process.env), other, [], used, bundles)).published);
  }
  for (const [name, compiled] of published) local.set(name, compiled);

  const fetched = new Map<string, Compiled | string>();
  for (const { use: name, revision: stated } of uses) {
    if (!name || local.has(name) || fetched.has(keyOf(name, stated))) continue;
    try {
      const { revision, bundle } = await fetchLogic(sources, whole.project, name, stated);
      bundles.set(keyOf(name, revision), bundle);
      fetched.set(keyOf(name, stated), { bundle: keyOf(name, revision), style: bundle.style, revision });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const advice = "Give its project's folder with --library, or a server that has it";
      fetched.set(keyOf(name, stated), `"${name}" is another project's library logic. ${advice}. ${error.message}`);
    }
  }
  return composeRelease(
    { ...whole, processes },
    builds,
    (name, revision) => local.get(name) ?? (fetched.get(keyOf(name, revision)) as Compiled | string),
  );
}
