import { type FSWatcher, readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** An editor saves in several steps: it truncates and writes, or writes and renames. */
const SETTLE_MS = 15;
const SOURCE = /^[^.#][^~]*\.([cm]?[jt]s|json|yaml)$|^[^.]+$/i;

function foldersUnder(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  // The data folder of an `up` changes with every deploy and execution.
  if (entries.some(({ name }) => name === "up.sock")) return [];
  const inner = entries
    .filter((entry) => entry.isDirectory() && entry.name !== "node_modules" && !entry.name.startsWith("."))
    .flatMap(({ name }) => {
      try {
        return foldersUnder(join(folder, name));
      } catch {
        // It was removed a moment ago, or is another user's.
        return [];
      }
    });
  return [folder, ...inner];
}

/**
 * Yields at once, and again after each change to a source under `root` or in one of `others`, including a change that was
 * made while the caller was busy. It watches folders and not files, since many editors replace the file.
 */
export async function* changesUnder(root: string, others: Set<string>): AsyncGenerator<void> {
  let changed = Promise.withResolvers<void>();
  let watchers: FSWatcher[] = [];

  function watchAll(): void {
    const before = watchers;
    watchers = [...new Set([...foldersUnder(root), ...others])].flatMap((folder) => {
      try {
        return watch(folder, (_event, name) => SOURCE.test(name ?? "") && changed.resolve()).on("error", () =>
          changed.resolve(),
        );
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
        throw error;
      }
    });
    for (const watcher of before) watcher.close();
  }

  try {
    for (;;) {
      watchAll();
      const known = others.size;
      yield;
      if (others.size > known) watchAll();
      await changed.promise;
      await sleep(SETTLE_MS);
      changed = Promise.withResolvers();
    }
  } finally {
    for (const watcher of watchers) watcher.close();
  }
}
