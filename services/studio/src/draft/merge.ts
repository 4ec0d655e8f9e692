import { merge } from "node-diff3";
import type { Edit } from "./store.ts";

export const hasConflictMarks = (text: string | null): boolean => /^<{7} your edits$/m.test(text ?? "");

/** Moves an edit on to a newer text of its file. Where both changed the same lines, it keeps both between marks. */
export function mergeEdit({ path, text, was }: Edit, live: string | null): Edit {
  const linesOf = (each: string | null): string[] => each?.split("\n") ?? [];
  const label = { a: "your edits", b: "deployed" };
  const { result } = merge(linesOf(text), linesOf(was), linesOf(live), { label });
  return { path, text: result.length > 0 ? result.join("\n") : null, was: live };
}
