import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { Problem } from "../model/problem.ts";
import { PROJECT_FILE, projectProblem } from "./diagnostic.ts";
import { type Project, parseProject } from "./parse.ts";
import type { Environment } from "./references.ts";
import { decodeSource } from "./text.ts";

/** A file of a project's folder, or undefined if there is none. */
export function readSource(folder: string, file: string): string | undefined {
  let bytes: Buffer;
  try {
    bytes = readFileSync(resolve(folder, file));
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
  try {
    return decodeSource(bytes);
  } catch {
    throw projectProblem([{ file, line: 1, column: 1, message: "The file is not UTF-8 text; save it as UTF-8" }]);
  }
}

/** The absolute path of a project's folder, given it or its project file. */
export function projectFolder(path = "."): string {
  const folder = resolve(basename(path) === PROJECT_FILE ? dirname(path) : path);
  if (existsSync(resolve(folder, PROJECT_FILE))) return folder;
  const hint = existsSync(resolve(folder, "logicrail.yml"))
    ? "Rename logicrail.yml"
    : "Name a project's folder, or make one with `logicrail init`";
  throw new Problem(404, `There is no ${PROJECT_FILE} in ${folder}. ${hint}`);
}

/** Reads and checks the project file of a folder that `projectFolder` gave. */
export function loadProject(folder: string, environment: Environment): Project {
  return parseProject(readSource(folder, PROJECT_FILE) ?? "", environment);
}
