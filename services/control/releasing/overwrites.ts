import type { Revision } from "../../../shared/api/releases.ts";
import { Problem } from "../../../shared/model/problem.ts";
import { isProjectPath } from "../../../shared/project/paths.ts";
import { hashesOf } from "./changes.ts";
import { revisionSeenBy } from "./folders.ts";
import type { Candidate } from "./prepare.ts";
import { readRevision, readVersion, type Stores, type Version } from "./store.ts";

const NAMED_FILES = 10;

/** The files that have changed since the folder last deployed or pulled, and that it does not have as they now are. */
export async function findOverwrites(
  stores: Stores,
  { files }: Candidate,
  live: Version,
  { folder, baseRevision = 0 }: { folder: string; baseRevision?: number },
): Promise<string[]> {
  const { project, revision } = live.release;
  const base = Math.max(await revisionSeenBy(stores, project, folder), baseRevision);
  // A rollback to something that the folder has already seen holds no edit to lose.
  const { restores = revision } = (await readRevision(stores, project, revision)) ?? {};
  if (restores <= base) return [];
  const before = hashesOf((await readVersion(stores, project, base)).snapshot);
  const [theirs, ours] = [hashesOf(live.snapshot), hashesOf({ files })];
  const paths = [...new Set([...theirs.keys(), ...before.keys()])].filter(isProjectPath);
  return paths.filter((path) => theirs.get(path) !== before.get(path) && theirs.get(path) !== ours.get(path));
}

export async function conflict(
  stores: Stores,
  { release }: Version,
  files: string[],
  advice: string,
): Promise<Problem> {
  const live: Revision | undefined = await readRevision(stores, release.project, release.revision);
  const more = files.length > NAMED_FILES ? ` and ${files.length - NAMED_FILES} more` : "";
  const state = live
    ? `is now at revision ${live.revision}, deployed by ${live.author} at ${live.createdAt}`
    : "has been undeployed";
  const edits = files.length > 0 ? ` Edited elsewhere: ${files.slice(0, NAMED_FILES).join(", ")}${more}.` : "";
  return new Problem(409, `Project "${release.project}" ${state}.${edits}\n${advice}`, {
    revision: release.revision,
    files,
  });
}
