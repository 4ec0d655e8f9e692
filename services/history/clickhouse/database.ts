import type { ClickHouseClient, ClickHouseError } from "@clickhouse/client";
import type { Limits } from "../../../shared/model/limits.ts";
import { Problem } from "../../../shared/model/problem.ts";
import { settingName } from "../../../shared/model/setting-name.ts";
import { formatDuration, formatSize } from "../../../shared/model/units.ts";
import type { Engine, EngineSettings } from "./engine.ts";
import { createPool } from "./pool.ts";
import { openServer } from "./server.ts";
import { type Sql, sql } from "./sql.ts";

export interface Database extends Pick<Engine, "exclusive" | "backupFolder" | "insert" | "close"> {
  /** The database has replicas, so the one that answers may be behind the one that took an insert. */
  replicated: boolean;
  /** Resolves once the replica that answers has every insert that another one took. */
  syncReplica(): Promise<void>;
  /** A caller's query. It is cut off at the limits, with a `Problem` that names the one it met. */
  select<Row>(query: Sql): Promise<Row[]>;
  /** The writer's query, which never waits behind a caller's. */
  check<Row>(query: Sql, queryId?: string): Promise<Row[]>;
  /** A migration, a deletion or other upkeep, for as long as it takes. */
  command(statement: Sql): Promise<void>;
}

type QueryLimits = Pick<Limits, "maxQueryTime" | "maxQueryMemory">;

export const TABLES = ["executions", "events", "edges"] as const;

const MAX_ANSWER_BYTES = 256 * 2 ** 20;

const COMMON_SETTINGS: EngineSettings = {
  output_format_json_quote_64bit_integers: 0,
  max_query_size: 64 * 2 ** 20,
  // Compiling a query costs more than it saves on all but the longest, and pages in a compiler.
  compile_expressions: 0,
  compile_aggregate_expressions: 0,
  compile_sort_description: 0,
  // Most queries read a few granules, and handing each read to another thread takes longer than the read.
  local_filesystem_read_method: "pread",
  // A page opens only the parts that it reaches.
  read_in_order_use_virtual_row: 1,
};

function problemOf(error: unknown, { maxQueryTime, maxQueryMemory }: QueryLimits): unknown {
  const cutOff = (limit: string): Problem =>
    new Problem(422, `The query was cut off at ${limit}. Narrow it, for example by project, label or time.`);
  // chdb has its own copy of the class, so its errors are told by their shape.
  const { type } = error as ClickHouseError;
  if (!type) {
    return new Problem(503, `ClickHouse cannot be reached (${(error as Error).message}). Try again.`, {
      retryAfter: 1,
    });
  }
  if (type === "TIMEOUT_EXCEEDED") {
    return cutOff(`${formatDuration(maxQueryTime)} (${settingName("maxQueryTime")})`);
  }
  if (type === "MEMORY_LIMIT_EXCEEDED") {
    return cutOff(`${formatSize(maxQueryMemory)} of memory (${settingName("maxQueryMemory")})`);
  }
  return type === "TOO_MANY_ROWS_OR_BYTES" ? cutOff(`an answer of ${formatSize(MAX_ANSWER_BYTES)}`) : error;
}

async function openEngine(url = ""): Promise<Engine> {
  if (/^https?:\/\//.test(url) && URL.canParse(url)) return openServer(new URL(url));
  if (url.startsWith("chdb:")) return (await import("./embedded.ts")).openEmbedded(url.slice("chdb:".length));
  const forms = "an http(s):// URL with any special characters of its password percent-encoded, or chdb:DIRECTORY";
  throw new Problem(400, `History needs ${settingName("clickhouseUrl")}: ${forms}`);
}

async function rowsOf<Row>(client: ClickHouseClient, query: Sql, queryId?: string): Promise<Row[]> {
  const result = await client.query({ query: query.text, format: "JSONEachRow", query_id: queryId });
  return result.json<Row>();
}

export async function openDatabase(settings: QueryLimits & { clickhouseUrl?: string }): Promise<Database> {
  const engine = await openEngine(settings.clickhouseUrl);
  const readers = createPool(engine.readers, () =>
    engine.connect({
      ...COMMON_SETTINGS,
      max_execution_time: settings.maxQueryTime / 1000,
      max_memory_usage: settings.maxQueryMemory,
      max_result_bytes: MAX_ANSWER_BYTES,
    }),
  );
  const checker = createPool(1, () => engine.connect({ ...COMMON_SETTINGS, max_execution_time: 30 }));
  const keeper = createPool(1, () => engine.connect({ ...COMMON_SETTINGS, mutations_sync: 2 }));
  // Upkeep takes a reader's turn in the embedded engine, so that it cannot take the thread that inserts need.
  const inTurn = (work: () => Promise<unknown>): Promise<unknown> => (engine.exclusive ? readers.use(work) : work());
  const kind = sql`SELECT 1 FROM system.databases WHERE name = currentDatabase() AND engine = 'Replicated'`;
  const found = await checker
    .use((client) => rowsOf(client, kind))
    .catch((error) => engine.close().then(() => Promise.reject(error)));
  const replicated = found.length > 0;

  return {
    exclusive: engine.exclusive,
    backupFolder: engine.backupFolder,
    replicated,
    async syncReplica() {
      if (!replicated) return;
      const sync = (table: string): Promise<unknown> =>
        readers.use((client) => client.command({ query: `SYSTEM SYNC REPLICA ${table} LIGHTWEIGHT` }));
      await Promise.all(TABLES.map(sync));
    },
    insert: engine.insert,
    close: engine.close,
    select: <Row>(query: Sql) =>
      readers.use((client) => rowsOf<Row>(client, query).catch((error) => Promise.reject(problemOf(error, settings)))),
    check: (query, queryId) => checker.use((client) => rowsOf(client, query, queryId)),
    command: async ({ text }) => void (await keeper.use((client) => inTurn(() => client.command({ query: text })))),
  };
}
