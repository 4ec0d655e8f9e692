import type { Write } from "../../../shared/catalog/catalog.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import type { DataProcess, LogicUse, Release } from "../../../shared/model/release.ts";
import { contentHash, libraryId } from "../../../shared/project/identity.ts";
import type { Stores } from "./store.ts";

/** Gives each id and content its revision: the one it had before, if the same content was ever deployed. */
export type Numbering = (items: { id: string; content: string }[]) => Promise<(id: string) => number>;

export const logicOf = ({ logic, aggregator }: DataProcess): LogicUse[] =>
  aggregator ? [...logic, aggregator] : logic;

/** New content gets the next number, or in a draft the draft's own, so that a draft uses up none. */
export function createNumbering({ redis }: Stores, write: Write, draft?: number): Numbering {
  return async (all) => {
    const items = [...new Map(all.map(({ id, content }) => [id, content]))];
    const fields = items.flatMap(([id, content]) => [`${id}/${content}`, id]);
    const stored =
      items.length > 0 ? ((await redis.client.call("HMGET", [KEYS.numbers, ...fields])) as (string | null)[]) : [];
    const numbers = new Map<string, number>();
    for (const [index, [id, content]] of items.entries()) {
      const known = Number(stored[index * 2]) || draft;
      const revision = known ?? Number(stored[index * 2 + 1]) + 1;
      if (!known) write("HSET", KEYS.numbers, `${id}/${content}`, revision, id, revision);
      numbers.set(id, revision);
    }
    return (id) => numbers.get(id) as number;
  };
}

/** Numbers, in place, the project's own logic and then the data processes that hold them. */
export async function numberRelease({ processes }: Release, numbering: Numbering): Promise<void> {
  const all = processes.flatMap(logicOf);
  const libraryIds = new Set(Array.from(new Set(all.map(({ name }) => name)), libraryId));
  const own = all.filter(({ id }) => !libraryIds.has(id));
  const logicNumber = await numbering(own.map(({ id, bundle }) => ({ id, content: bundle })));
  for (const logic of own) logic.revision = logicNumber(logic.id);
  const processNumber = await numbering(
    processes.map((process) => ({ id: process.id, content: contentHash(JSON.stringify(process)) })),
  );
  for (const process of processes) process.revision = processNumber(process.id);
}
