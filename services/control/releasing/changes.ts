import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { Change, Comparison } from "../../../shared/api/releases.ts";
import { isPackagePath } from "../../../shared/project/paths.ts";
import { readTexts, type Stores, type Version } from "./store.ts";

/** Comparing costs a file's length times its edits, so a file that was all but rewritten is only named. */
const MAX_EDITS = 2000;

const PLURALS = {
  process: "processes",
  trigger: "triggers",
  agent: "agents",
  library: "library pins",
  file: "files",
  variable: "variables",
};

const byName = (items: { name: string }[]): [string, string][] =>
  items.map((item) => [item.name, JSON.stringify(item)]);

export const hashesOf = ({ files }: { files: { path: string; hash: string }[] }): Map<string, string> =>
  new Map(files.map(({ path, hash }) => [path, hash]));

const PARTS: Record<Change["kind"], (version: Version) => Iterable<[string, unknown]>> = {
  process: ({ release }) => release.processes.map(({ name, revision }) => [name, revision]),
  trigger: ({ release }) => byName(release.triggers),
  agent: ({ release }) => byName(release.agents),
  library: ({ snapshot }) => snapshot.pins,
  variable: ({ snapshot }) => Object.entries(snapshot.env),
  file: ({ snapshot }) => hashesOf(snapshot),
};

export function changesBetween(from: Version, to: Version): Change[] {
  return Object.entries(PARTS).flatMap(([kind, partOf]) => {
    const [before, after] = [new Map(partOf(from)), new Map(partOf(to))];
    const names = [...new Set([...after.keys(), ...before.keys()])].filter(
      (name) => before.get(name) !== after.get(name),
    );
    return names.map(
      (name): Change => ({
        kind: kind as Change["kind"],
        name,
        change: !before.has(name) ? "added" : after.has(name) ? "changed" : "removed",
      }),
    );
  });
}

/** Such as `process apply changed, 3 files added`. */
export function summarise(changes: Change[]): string {
  const groups = Map.groupBy(changes, ({ kind, change }) => `${kind} ${change}`).values();
  const phrases = Array.from(groups, (group) => {
    const { kind, name, change } = group[0] as Change;
    return group.length === 1 ? `${kind} ${name} ${change}` : `${group.length} ${PLURALS[kind]} ${change}`;
  });
  return phrases.join(", ");
}

/** `sent` holds, by hash, the texts that are not stored yet. */
export async function compare(
  stores: Stores,
  from: Version,
  to: Version,
  sent = new Map<string, string>(),
): Promise<Comparison> {
  const changes = changesBetween(from, to);
  const paths = new Set(
    changes.filter(({ kind, name }) => kind === "file" && !isPackagePath(name)).map(({ name }) => name),
  );
  async function textsOf({ release, snapshot }: Version): Promise<Map<string, string>> {
    const files = snapshot.files.filter(({ path }) => paths.has(path));
    const texts = await readTexts(
      stores,
      release.project,
      files.filter(({ hash }) => !sent.has(hash)),
    );
    return new Map(files.map(({ path, hash }) => [path, sent.get(hash) ?? (texts.get(path) as string)]));
  }
  const [before, after] = await Promise.all([textsOf(from), textsOf(to)]);
  const patches = Array.from(paths, (path) => {
    const names = [before.has(path) ? `a/${path}` : "/dev/null", after.has(path) ? `b/${path}` : "/dev/null"] as const;
    const patch = createTwoFilesPatch(...names, before.get(path) ?? "", after.get(path) ?? "", undefined, undefined, {
      context: 3,
      maxEditLength: MAX_EDITS,
      headerOptions: FILE_HEADERS_ONLY,
    });
    return { path, patch: patch ?? `${path} differs in more than ${MAX_EDITS} lines\n` };
  });
  return { changes, patches };
}
