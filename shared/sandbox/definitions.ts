import { LRUCache } from "lru-cache";
import type { Bundle, DataProcess } from "../model/release.ts";
import type { Keyed } from "./sandbox-process.ts";

export interface Definitions {
  /** Undefined until `load` has fetched its bundles. */
  known(process: DataProcess): Keyed | undefined;
  load(project: string, process: DataProcess): Promise<Keyed>;
}

/** Gives each revision of a data process a key, so that it is sent to a sandbox process once and keeps its isolates. */
export function createDefinitions(bundleOf: (hash: string) => Promise<Bundle>): Definitions {
  let lastKey = 0;
  const byObject = new WeakMap<DataProcess, Keyed>();
  const byRevision = new LRUCache<string, Keyed, Pick<Keyed, "project" | "process">>({
    max: 4000,
    maxSize: 256 * 2 ** 20,
    sizeCalculation: ({ bytes }) => bytes,
    ignoreFetchAbort: true,
    async fetchMethod(_revision, _stale, { context: { project, process } }) {
      const uses = process.aggregator ? [...process.logic, process.aggregator] : process.logic;
      const bundles = await Promise.all(uses.map((use) => bundleOf(use.bundle)));
      const bytes = bundles.reduce((sum, { code, sourceMap }) => sum + code.length + sourceMap.length, 1);
      return { key: ++lastKey, bytes, project, process, bundles };
    },
  });
  return {
    known: (process) => byObject.get(process),
    async load(project, process) {
      const keyed = await byRevision.forceFetch(`${process.id}/${process.revision}`, { context: { project, process } });
      byObject.set(process, keyed);
      return keyed;
    },
  };
}
