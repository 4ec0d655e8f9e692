import { LRUCache } from "lru-cache";

/** The tables of a statement, as `table` or `schema.table`. */
export interface Tables {
  read: string[];
  write: string[];
}

export type Dialect = "postgres" | "mysql";

/** Parsing holds up the worker, so a longer statement counts as one that cannot be parsed. */
const MAX_STATEMENT = 16_384;

const PARSERS = {
  postgres: () => import("./postgres-tables.ts"),
  mysql: () => import("./mysql-tables.ts"),
};

const cache = new LRUCache<string, Promise<Tables | undefined>>({
  maxSize: 8 * 2 ** 20,
  sizeCalculation: (_, key) => key.length + 200,
});

/** Undefined if the tables cannot be told, as for a statement that does not parse or calls a procedure. Never rejects. */
export function tablesOf(dialect: Dialect, statement: string): Promise<Tables | undefined> {
  if (statement.length > MAX_STATEMENT) return Promise.resolve(undefined);
  const key = `${dialect} ${statement}`;
  let tables = cache.get(key);
  if (!tables) {
    tables = PARSERS[dialect]()
      .then(({ findTables }) => findTables(statement))
      .then(({ read, write }) => ({ read: [...new Set(read)].sort(), write: [...new Set(write)].sort() }))
      .catch(() => undefined);
    cache.set(key, tables);
  }
  return tables;
}
