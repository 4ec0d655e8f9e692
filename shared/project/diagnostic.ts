import { closest, distance } from "fastest-levenshtein";
import { type Diagnostic, formatDiagnostic } from "../build/diagnostic.ts";
import { Problem } from "../model/problem.ts";

export const PROJECT_FILE = "logicrail.yaml";

const SHOWN = 100;

/** The keys and list positions that lead to a value in the project file. */
export type KeyPath = PropertyKey[];

/** Something wrong in the project file, whose line is not known yet. */
export interface Fault {
  path: KeyPath;
  message: string;
}

/** A 422 that lists them in its text, and as data in `extra.diagnostics`. */
export function projectProblem(all: Diagnostic[]): Problem {
  const unique = [...new Map(all.map((each) => [formatDiagnostic(each), each])).values()];
  const diagnostics = unique.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line).slice(0, SHOWN);
  const more = unique.length > SHOWN ? `\n… and ${unique.length - SHOWN} more` : "";
  return new Problem(422, diagnostics.map(formatDiagnostic).join("\n") + more, { diagnostics });
}

/** The diagnostics of a `projectProblem`. Any other error is thrown on. */
export function diagnosticsOf(error: unknown): Diagnostic[] {
  if (error instanceof Problem && error.extra.diagnostics) return error.extra.diagnostics as Diagnostic[];
  throw error;
}

/** A sentence that offers the nearest of the known names, and lists them if none is near. */
export function suggest(given: string, known: string[]): string {
  if (known.length === 0) return "There are none.";
  const wanted = given.slice(0, 128);
  const nearest = known.find((each) => each.toLowerCase() === wanted.toLowerCase()) ?? closest(wanted, known);
  if (distance(wanted.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, wanted.length / 3))
    return `Did you mean "${nearest}"?`;
  return `The nearest is "${nearest}", of: ${known.slice(0, 20).join(", ")}${known.length > 20 ? ", …" : ""}`;
}
