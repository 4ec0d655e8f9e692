import { posix } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import type { LogicBuild, Manifest } from "../api/releases.ts";
import type { Diagnostic } from "../build/diagnostic.ts";
import type { Bundle } from "../model/release.ts";
import { PROJECT_FILE, projectProblem } from "./diagnostic.ts";
import { contentHash } from "./identity.ts";
import type { Project } from "./parse.ts";
import { isPackagePath, isProjectPath } from "./paths.ts";
import type { Tree } from "./tree.ts";
import { entryFilesOf, lacksResult } from "./uses.ts";

const PACKAGE_FILE = "package.json";
const RELATIVE_IMPORT = /\b(?:from|import) ?\(?["'](\.\.?\/[^"'\n]+)["']/g;

export interface BuiltProject {
  project: Project;
  /** The text of each file that goes into a revision. */
  files: Map<string, string>;
  builds: LogicBuild[];
  /** By hash. A build that was taken over from the revision before has none here. */
  bundles: Map<string, Bundle>;
}

type Previous = Pick<Manifest, "files" | "builds">;

/** The builds of an earlier revision that building again would only repeat. */
function stillValid(tree: Tree, { files, builds }: Previous): Map<string, LogicBuild> {
  const stored = new Map(files.map(({ path, hash }) => [path, hash]));
  const verdicts = new Map<string, boolean>();
  function isSame(path: string): boolean {
    if (!verdicts.has(path)) {
      const text = tree.read(path);
      verdicts.set(path, (text === undefined ? text : contentHash(text)) === stored.get(path));
    }
    return verdicts.get(path) as boolean;
  }
  // A new `price.ts` changes what `./price` means, although `price.js` or `price/index.js` is as it was.
  const isShadowed = (path: string): boolean =>
    !isPackagePath(path) &&
    (tree.hasNamesake(path) || (/\/index\.\w+$/.test(path) && tree.hasNamesake(posix.dirname(path))));
  const isValid = ({ file, inputs, builder }: LogicBuild): boolean => {
    // What was imported from outside the folder can only be built where it is.
    const isAnchored = inputs.some((path) => path.startsWith("../")) && !tree.dir;
    return (
      (isAnchored || (builder === manifest.version && isSame(PACKAGE_FILE))) &&
      inputs.every((path) => isSame(path) && (path === file || !isShadowed(path)))
    );
  };
  return new Map(builds.filter(isValid).map((build) => [build.file, build]));
}

/** The bundler never opens a file that gives only types, but an editor and `check` need it. */
function addTypeFiles(tree: Tree, files: Map<string, string>): void {
  for (const [importer, text] of files) {
    if (!/\.[cm]?ts$/.test(importer) || !isProjectPath(importer)) continue;
    for (const [, request = ""] of text.matchAll(RELATIVE_IMPORT)) {
      const stem = posix.join(posix.dirname(importer), request).replace(/\.[jt]s$/, "");
      const path = [`${stem}.ts`, `${stem}.d.ts`, `${stem}/index.ts`].find(
        (each) => isProjectPath(each) && tree.read(each) !== undefined,
      );
      if (path) files.set(path, tree.read(path) as string);
    }
  }
}

/** Builds each logic that has changed since `previous`. Throws a `projectProblem` with every fault. */
export async function buildProject(
  project: Project,
  tree: Tree,
  previous: Previous = { files: [], builds: [] },
): Promise<BuiltProject> {
  const entries = entryFilesOf(project);
  const valid = stillValid(tree, previous);
  const files = new Map<string, string>();
  const bundles = new Map<string, Bundle>();
  const diagnostics: Diagnostic[] = [];
  const builds: LogicBuild[] = [];
  const stale: string[] = [];
  const keep = (path: string, text = tree.read(path)): unknown => text === undefined || files.set(path, text);

  for (const [file, path] of entries) {
    const build = valid.get(file);
    if (build) builds.push(build);
    else if (tree.read(file) !== undefined) stale.push(file);
    else diagnostics.push(project.locate({ path, message: `there is no file ${file}` }));
  }
  for (const path of [PROJECT_FILE, PACKAGE_FILE, ...builds.flatMap(({ inputs }) => inputs)]) keep(path);
  // Whoever made a file in Studio may not have put it to use yet. A different file of that name here is not ours to send.
  for (const { path, hash, origin } of previous.files)
    if (origin === "studio" && contentHash(tree.read(path) ?? "") === hash) keep(path);

  const made = stale.length > 0 ? await (await import("../build/build-logic.ts")).buildLogic(tree.from(), stale) : [];
  for (const { file, bundle, sources, diagnostics: faults } of made) {
    diagnostics.push(...faults);
    if (!bundle) continue;
    const hash = contentHash(JSON.stringify(bundle));
    bundles.set(hash, bundle);
    builds.push({
      file,
      bundle: hash,
      style: bundle.style,
      labels: bundle.labels,
      inputs: Object.keys(sources),
      builder: manifest.version,
    });
    for (const [path, text] of Object.entries(sources)) keep(path, text);
  }
  diagnostics.push(...missingAggregators(project, builds));
  if (diagnostics.length > 0) throw projectProblem(diagnostics);
  addTypeFiles(tree, files);
  return { project, files, builds, bundles };
}

/** As far as the project's own files tell. A server also knows the style of library logic. */
function missingAggregators(project: Project, builds: LogicBuild[]): Diagnostic[] {
  const styles = new Map(builds.map(({ file, style }) => [file, style]));
  return project.processes
    .flatMap((process) => lacksResult(process, styles.get(process.logic.at(-1)?.file ?? "")))
    .map(project.locate);
}
