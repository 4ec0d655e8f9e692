import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Manifest } from "../shared/api/releases.ts";
import { Problem } from "../shared/model/problem.ts";
import { contentHash } from "../shared/project/identity.ts";
import { readSource } from "../shared/project/load.ts";
import { isInsidePath, isPackagePath, isProjectPath, packageOf } from "../shared/project/paths.ts";
import { type Api, path } from "./api.ts";
import { folderId } from "./deploy.ts";

export interface Pulled {
  project: string;
  revision: number;
  folder: string;
  written: string[];
  removed: string[];
  /** Changed here, and not on the server since this folder last deployed or pulled. */
  kept: string[];
  /** Imported from above the project's folder, where nothing is written. */
  outside: string[];
  env: string[];
}

interface PullOptions {
  api: Api;
  project: string;
  folder: string;
  revision?: number;
  force?: boolean;
}

/** Brings a folder up to a revision, file by file. Stops before writing anything if a file has changed on both sides. */
export async function pull({ api, project, folder, revision, force }: PullOptions): Promise<Pulled> {
  const base = path`/projects/${project}`;
  const theirs = await api.get<Manifest>(`${base}/files`, { query: { text: "all", revision } });
  const seen = existsSync(folder)
    ? (await api.get<Pick<Manifest, "files">>(`${base}/folders/${folderId(folder)}`)).files
    : [];
  const before = new Map(seen.map(({ path, hash }) => [path, hash]));
  const wanted = new Map(theirs.files.map((file) => [file.path, file]));

  const plan = { written: [] as string[], removed: [] as string[], kept: [] as string[], conflicts: [] as string[] };
  for (const file of [...new Set([...wanted.keys(), ...before.keys()])].filter(isProjectPath)) {
    const text = readSource(folder, file);
    const [ours, target] = [text === undefined ? undefined : contentHash(text), wanted.get(file)?.hash];
    if (ours === target) continue;
    const isTaken = force || ours === undefined || ours === before.get(file);
    plan[isTaken ? (target ? "written" : "removed") : target === before.get(file) ? "kept" : "conflicts"].push(file);
  }
  const { conflicts, written, removed, kept } = plan;
  if (conflicts.length > 0) {
    const advice = `Nothing was written. Commit or copy your edits, then pull with --force and merge them back.`;
    throw new Problem(
      409,
      `These differ from revision ${theirs.revision} and have edits of their own: ${conflicts.join(", ")}\n${advice}`,
      { files: conflicts },
    );
  }

  // A package that npm has installed is left as it is.
  const packaged = [...wanted.keys()].filter(
    (file) => isInsidePath(file) && isPackagePath(file) && !existsSync(join(folder, packageOf(file) ?? file)),
  );
  for (const file of removed) rmSync(join(folder, file));
  for (const file of [...written, ...packaged]) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), wanted.get(file)?.text ?? "");
  }
  await api.put(`${base}/folders/${folderId(folder)}`, { body: { revision: theirs.revision } });
  const outside = [...wanted.keys()].filter((file) => !isInsidePath(file));
  return {
    project,
    revision: theirs.revision,
    folder,
    written: [...written, ...packaged],
    removed,
    kept,
    outside,
    env: theirs.env,
  };
}
