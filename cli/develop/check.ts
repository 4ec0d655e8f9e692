import { realpathSync } from "node:fs";
import { posix } from "node:path";
import { buildLogic } from "../../shared/build/build-logic.ts";
import type { Diagnostic } from "../../shared/build/diagnostic.ts";
import { buildProject } from "../../shared/project/build.ts";
import { diagnosticsOf, PROJECT_FILE, projectProblem } from "../../shared/project/diagnostic.ts";
import { loadProject, projectFolder } from "../../shared/project/load.ts";
import type { Project } from "../../shared/project/parse.ts";
import { isProjectPath } from "../../shared/project/paths.ts";
import { folderTree, type Tree } from "../../shared/project/tree.ts";
import { entryFilesOf } from "../../shared/project/uses.ts";
import { loadCases } from "../cases/load.ts";
import { typeCheck } from "./type-check.ts";

export interface Checked {
  project: string;
  processes: number;
  logic: number;
  triggers: number;
  cases: number;
}

/** The logic files that a project file with faults seems to name. */
function mentionedIn(tree: Tree): string[] {
  const words = (tree.read(PROJECT_FILE) ?? "").replace(/(^|\s)#.*/g, "").split(/[\s"',:[\]{}]+/);
  const files = words.filter((word) => /\.[cm]?[jt]s$/.test(word)).map((word) => posix.normalize(word));
  return [...new Set(files)].filter((file) => isProjectPath(file) && tree.read(file) !== undefined);
}

/** Throws a `projectProblem` with the faults of the project file, the logic, its types and the test cases together. */
export async function checkProject(dir: string, onProgress: (label: string) => void): Promise<Checked> {
  const folder = realpathSync(projectFolder(dir));
  const tree = folderTree(folder);
  const faults: Diagnostic[] = [];
  let project: Project | undefined;
  try {
    project = loadProject(folder, process.env);
    await buildProject(project, tree);
  } catch (error) {
    faults.push(...diagnosticsOf(error));
  }
  const files = project ? [...entryFilesOf(project).keys()] : mentionedIn(tree);
  if (!project) faults.push(...(await buildLogic(tree.from(), files)).flatMap(({ diagnostics }) => diagnostics));

  onProgress("Checking types");
  // Given one file with a syntax error, TypeScript would report on nothing else.
  const broken = new Set(faults.map(({ file }) => file));
  const sound = files.filter((file) => !broken.has(file) && tree.read(file) !== undefined);
  const typing = typeCheck(folder, sound);
  const { cases = [], diagnostics = [] } = project ? loadCases(folder, project) : {};
  faults.push(...diagnostics, ...(await typing).filter(({ file }) => !broken.has(file)));
  if (!project || faults.length > 0) throw projectProblem(faults);
  const { processes, triggers } = project;
  return {
    project: project.project,
    processes: processes.length,
    logic: files.length,
    triggers: triggers.length,
    cases: cases.length,
  };
}
