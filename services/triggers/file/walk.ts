import type { FileStore } from "../../../shared/agents/files/store.ts";
import type { PayloadFields } from "../../../shared/model/payload.ts";
import { matchesFile, type Patterns, patternsIn } from "./pattern.ts";

export interface FoundFile extends Omit<PayloadFields["file"], "modifiedAt"> {
  modifiedAt: number;
}

interface Walk {
  store: FileStore;
  patterns: Patterns;
  /** Also gives the files that lie beside those that match. */
  withOthers: boolean;
  signal: AbortSignal;
  /** For a folder under the root that cannot be listed. The walk goes on with the others. */
  onError(folder: string, error: unknown): void;
}

/** The files that match, a page at a time. It enters only folders that can hold one, and follows no link. */
export async function* walk({ store, patterns, withOthers, signal, onError }: Walk): AsyncIterable<FoundFile[]> {
  const folders = new Map([["", patterns]]);
  for (const [folder, own] of folders) {
    folders.delete(folder);
    const prefix = folder && `${folder}/`;
    const isWanted = (name: string): boolean => withOthers || matchesFile(own, name);
    try {
      for await (const entries of store.list(folder, signal, isWanted)) {
        const files: FoundFile[] = [];
        for (const { name, type, size, modifiedAt, version } of entries) {
          if (type === "file" && isWanted(name)) files.push({ path: prefix + name, size, modifiedAt, version });
          const inside = type === "directory" ? patternsIn(own, name) : [];
          if (inside.length > 0) folders.set(prefix + name, inside);
        }
        yield files;
      }
    } catch (error) {
      if (!folder || signal.aborted) throw error;
      onError(folder, error);
    }
  }
}
