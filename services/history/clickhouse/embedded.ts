import { mkdir, open, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type ClickHouseClient, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { Session } from "chdb";
import { createChdbConnection } from "chdb/connection";
import { type Engine, type EngineSettings, INSERT_SETTINGS } from "./engine.ts";
import { encodeBlock } from "./native.ts";
import { sql } from "./sql.ts";

const CONFIG = fileURLToPath(new URL("embedded.xml", import.meta.url));

/** chdb keeps a connection's database and settings from one statement to the next. */
const preamble = (settings: EngineSettings): string =>
  ["USE logicrail", ...Object.entries(settings).map(([name, value]) => `SET ${name} = ${sql`${value}`.text}`)].join(
    ";",
  );

export async function openEmbedded(path: string): Promise<Engine> {
  const backupFolder = resolve(path, "backups");
  const incoming = resolve(path, "incoming.native");
  await mkdir(backupFolder, { recursive: true, mode: 0o700 });
  // The first session configures the engine for all that follow.
  const inserter = new Session(path, {
    connectionArgs: [`--config-file=${CONFIG}`, `--backups.allowed_path=${backupFolder}`],
  });
  await inserter.queryAsync(`CREATE DATABASE IF NOT EXISTS logicrail; ${preamble(INSERT_SETTINGS)}`);
  const clients: ClickHouseClient[] = [];

  return {
    exclusive: true,
    backupFolder,
    // Each statement holds one of libuv's four threads, and one must stay free for inserts.
    readers: 3,
    async connect(settings = {}) {
      const connection = createChdbConnection({ path }) as never;
      const client = createClient({ connection, log: { level: ClickHouseLogLevel.OFF } });
      clients.push(client);
      await client.command({ query: preamble(settings) });
      return client;
    },
    // chdb takes only text with a statement, so a block goes through a file. It is gone before it reaches the disk.
    async insert({ table, block }) {
      await using file = await open(incoming, "w");
      await file.writev(encodeBlock(block));
      const statement = `INSERT INTO ${table} (${Object.keys(block.columns)}) FROM INFILE ${sql`${incoming}`.text} FORMAT Native`;
      await inserter.queryAsync(statement).finally(() => rm(incoming));
    },
    async close() {
      await Promise.all(clients.map((client) => client.close()));
      inserter.close();
    },
  };
}
