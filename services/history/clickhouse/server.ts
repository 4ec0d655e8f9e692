import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { type ClickHouseClient, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { Problem } from "../../../shared/model/problem.ts";
import { settingName } from "../../../shared/model/setting-name.ts";
import { type Engine, type EngineSettings, INSERT_SETTINGS } from "./engine.ts";
import { encodeBlock } from "./native.ts";

/** Erasing rewrites parts, and the server is silent until it has finished. */
const MAINTENANCE_TIMEOUT_MS = 3_600_000;
const INSERT_TIMEOUT_MS = 30_000;

/** Takes the names of TLS files out of `url`, and reads them. */
function takeTls({ searchParams }: URL): { ca_cert: Buffer; cert?: Buffer; key?: Buffer } | undefined {
  const [ca_cert, cert, key] = ["ca", "cert", "key"].map((name) => {
    const path = searchParams.get(name);
    searchParams.delete(name);
    return path === null ? undefined : readFileSync(path);
  });
  if (ca_cert) return cert && key ? { ca_cert, cert, key } : { ca_cert };
  if (cert || key) throw new Problem(400, `${settingName("clickhouseUrl")} needs \`ca\` beside \`cert\` and \`key\``);
}

/** `url` is `http(s)://USER:PASSWORD@HOST:PORT/DATABASE?ca=FILE&cert=FILE&key=FILE`. */
export function openServer(url: URL): Engine {
  const tls = takeTls(url);
  const clients: ClickHouseClient[] = [];

  function connect(settings: EngineSettings, timeoutMs: number): ClickHouseClient {
    const client = createClient({
      url: url.href,
      tls,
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
    async insert({ table, block, queryId, token }) {
      const { stream } = await inserter.exec({
        query: `INSERT INTO ${table} (${Object.keys(block.columns)}) FORMAT Native`,
        values: Readable.from(encodeBlock(block), { objectMode: false }),
        query_id: queryId,
        clickhouse_settings: token ? { deduplicate_insert: "enable", insert_deduplication_token: token } : {},
      });
      await stream.toArray();
    },
    close: async () => void (await Promise.all(clients.map((client) => client.close()))),
  };
}
