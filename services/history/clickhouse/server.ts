import { Readable } from "node:stream";
import { type ClickHouseClient, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { type Engine, type EngineSettings, INSERT_SETTINGS } from "./engine.ts";
import { encodeBlock } from "./native.ts";

/** Erasing rewrites parts, and the server is silent until it has finished. */
const MAINTENANCE_TIMEOUT_MS = 3_600_000;
const INSERT_TIMEOUT_MS = 30_000;

/** `url` is `http(s)://USER:PASSWORD@HOST:PORT/DATABASE`. */
export function openServer(url: string): Engine {
  const clients: ClickHouseClient[] = [];

  function connect(settings: EngineSettings, timeoutMs: number): ClickHouseClient {
    const client = createClient({
      url,
      application: "logicrail",
      clickhouse_settings: settings,
      request_timeout: timeoutMs,
      log: { level: ClickHouseLogLevel.OFF },
    });
    clients.push(client);
    return client;
  }

  // The quorum counts only for replicated tables: a majority of replicas has a batch before the journal forgets it.
  const inserter = connect({ ...INSERT_SETTINGS, insert_quorum: "auto" }, INSERT_TIMEOUT_MS);

  return {
    exclusive: false,
    readers: 16,
    async connect(settings = {}) {
      const seconds = Number(settings.max_execution_time);
      return connect(settings, seconds ? seconds * 1000 + 5000 : MAINTENANCE_TIMEOUT_MS);
    },
    async insert({ table, block, queryId }) {
      const { stream } = await inserter.exec({
        query: `INSERT INTO ${table} (${Object.keys(block.columns)}) FORMAT Native`,
        values: Readable.from(encodeBlock(block), { objectMode: false }),
        query_id: queryId,
      });
      await stream.toArray();
    },
    close: async () => void (await Promise.all(clients.map((client) => client.close()))),
  };
}
