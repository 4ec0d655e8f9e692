// A backup of the embedded engine. History stands still only while its tables are cloned, which makes hard links, and
// while the caller takes its snapshot of Redis. So the journal in that snapshot begins exactly where the tables end.
import { createWriteStream } from "node:fs";
import { open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { limits } from "../../shared/model/limits.ts";
import { Problem } from "../../shared/model/problem.ts";
import { type Database, openDatabase, TABLES } from "./clickhouse/database.ts";
import { migrate } from "./clickhouse/migrate.ts";
import { joined, Sql, sql } from "./clickhouse/sql.ts";
import type { Writer } from "./journal/writer.ts";

/** How long each step may wait for the next, before the backup counts as given up. */
const STEP_TIMEOUT_MS = 60_000;

export interface Backups {
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  read(): Promise<{ size: number; archive: Readable }>;
  stop(): void;
}

const tables = TABLES.map((table) => new Sql(table));

function archiveOf({ backupFolder }: Database): string {
  if (backupFolder) return join(backupFolder, "history.tar");
  throw new Problem(409, "History is on a ClickHouse server. Back that and Redis up with their own tools.");
}

export async function openBackups(database: Database, writer: Writer): Promise<Backups> {
  let step: "none" | "frozen" | "thawed" | "busy" = "none";
  let release = (): void => {};
  let timer: NodeJS.Timeout | undefined;

  /** Clones keep erased and expired rows on the disk, so none outlives its backup. */
  async function discard(): Promise<void> {
    step = "busy";
    release();
    await database.command(sql`DROP DATABASE IF EXISTS snapshot SYNC`).finally(() => (step = "none"));
  }

  function expect(wanted: typeof step): void {
    if (step !== wanted) throw new Problem(409, "Another backup is running, or this one took too long. Try again.");
    clearTimeout(timer);
    step = "busy";
  }

  function reach(next: typeof step): void {
    step = next;
    timer = setTimeout(() => discard().catch(() => {}), STEP_TIMEOUT_MS);
  }

  if (database.backupFolder) await Promise.all([discard(), rm(archiveOf(database), { force: true })]);

  return {
    async freeze() {
      archiveOf(database);
      expect("none");
      release = await new Promise((held) => writer.between(() => new Promise((end) => held(end))));
      try {
        await database.command(sql`CREATE DATABASE IF NOT EXISTS snapshot`);
        for (const table of tables) await database.command(sql`CREATE TABLE snapshot.${table} CLONE AS ${table}`);
      } catch (error) {
        await discard();
        throw error;
      }
      reach("frozen");
    },
    async thaw() {
      expect("frozen");
      release();
      reach("thawed");
    },
    async read() {
      const path = archiveOf(database);
      expect("thawed");
      try {
        await database.command(sql`
          BACKUP ${joined(tables.map((table) => sql`TABLE snapshot.${table} AS logicrail.${table}`))},
            DATABASE logicrail EXCEPT TABLES ${joined(tables)}
          TO File(${path})`);
        const file = await open(path);
        return { size: (await file.stat()).size, archive: file.createReadStream() };
      } finally {
        await rm(path, { force: true });
        await discard();
      }
    },
    stop() {
      clearTimeout(timer);
      release();
    },
  };
}

/** Fills an embedded store that has never been used. `archive` is what `HistoryClient.snapshot` gave. */
export async function restoreHistory({
  clickhouseUrl,
  archive,
}: {
  clickhouseUrl: string;
  archive: Readable;
}): Promise<void> {
  const database = await openDatabase({ ...limits.parse({}), clickhouseUrl });
  try {
    const path = archiveOf(database);
    await pipeline(archive, createWriteStream(path));
    await database.command(sql`RESTORE DATABASE logicrail FROM File(${path})`).finally(() => rm(path));
    await migrate(database);
  } finally {
    await database.close();
  }
}
