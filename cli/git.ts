import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { PROJECT_FILE } from "../shared/project/diagnostic.ts";

/** Undefined if git is missing, the folder is no checkout, or the answer is no. */
const git = (folder: string, ...args: string[]): Promise<string | undefined> =>
  promisify(execFile)("git", ["--no-optional-locks", ...args], { cwd: folder }).then(
    ({ stdout }) => stdout.trim(),
    () => undefined,
  );

/** The commit that a folder's files are exactly those of, if there is one. */
export async function commitOf(folder: string): Promise<string | undefined> {
  const [head, changes, tracked] = await Promise.all([
    git(folder, "rev-parse", "HEAD"),
    git(folder, "status", "--porcelain", "--", "."),
    git(folder, "ls-files", PROJECT_FILE),
  ]);
  return changes === "" && tracked ? head : undefined;
}

export const descendsFrom = async (folder: string, commit: string): Promise<boolean> =>
  (await git(folder, "merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD")) !== undefined;
