import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { readSource } from "./load.ts";

/** A project's files, on disk or in memory. Paths are relative and have `/` between their parts. */
export interface Tree {
  /** Absent for files in memory. */
  dir?: string;
  /** As `buildLogic` takes it. */
  from(): { dir: string } | { sources: Record<string, string> };
  read(path: string): string | undefined;
  /** Whether another file or folder has the same path but for its extension, so that an import could mean either. */
  hasNamesake(path: string): boolean;
}

const IMPORTABLE = /^[^.]*$|\.([cm]?[jt]sx?|json)$/;

const stemOf = (name: string): string => posix.parse(name).name;

function namesakes(list: (directory: string) => string[]): Tree["hasNamesake"] {
  const directories = new Map<string, Map<string, string[]>>();
  return (path) => {
    const directory = posix.dirname(path);
    if (!directories.has(directory))
      directories.set(
        directory,
        Map.groupBy(
          list(directory).filter((name) => IMPORTABLE.test(name)),
          stemOf,
        ),
      );
    return (directories.get(directory)?.get(stemOf(path))?.length ?? 0) > 1;
  };
}

export function folderTree(dir: string): Tree {
  const texts = new Map<string, string | undefined>();
  return {
    dir,
    from: () => ({ dir }),
    read(path) {
      if (!texts.has(path)) texts.set(path, readSource(dir, path));
      return texts.get(path);
    },
    hasNamesake: namesakes((directory) => readdirSync(join(dir, directory))),
  };
}

export function memoryTree(files: Map<string, string>): Tree {
  const entries = new Map<string, Set<string>>();
  for (const file of files.keys()) {
    for (let path = file; path !== "."; path = posix.dirname(path)) {
      const directory = posix.dirname(path);
      entries.set(directory, (entries.get(directory) ?? new Set<string>()).add(posix.basename(path)));
    }
  }
  return {
    from: () => ({ sources: Object.fromEntries([...files].filter(([path]) => !path.startsWith("../"))) }),
    read: (path) => files.get(path),
    hasNamesake: namesakes((directory) => [...(entries.get(directory) ?? [])]),
  };
}
