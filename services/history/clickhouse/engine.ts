import type { ClickHouseClient } from "@clickhouse/client";
import type { Block } from "./native.ts";

export type EngineSettings = Record<string, string | number>;

/** What differs between the embedded ClickHouse and a server. */
export interface Engine {
  /** No other process can write to it, and its statements end when this process does. */
  exclusive: boolean;
  /** Where BACKUP and RESTORE may keep files, if that is on this machine. */
  backupFolder?: string;
  /** How many queries may run at once. */
  readers: number;
  /** A connection that runs one statement at a time, each with these settings. */
  connect(settings?: EngineSettings): Promise<ClickHouseClient>;
  /** A server runs no two statements with the same `queryId` at once, and replicas store one insert for each `token`. */
  insert(insert: { table: string; block: Block; queryId: string; token?: string }): Promise<void>;
  close(): Promise<void>;
}

/** An insert becomes one part, so it is stored whole or not at all, and it is never dropped as a duplicate. */
export const INSERT_SETTINGS: EngineSettings = {
  async_insert: 0,
  deduplicate_insert: "disable",
  max_insert_block_size: 100_000_000,
  min_insert_block_size_rows: 100_000_000,
  min_insert_block_size_bytes: 2 ** 32,
  max_threads: 1,
};
