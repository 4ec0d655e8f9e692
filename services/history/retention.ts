import type { Logger } from "pino";
import type { Database } from "./clickhouse/database.ts";
import { type Sql, sql } from "./clickhouse/sql.ts";
import { DAY_MS } from "./journal/batch.ts";
import { type Repeating, repeat } from "./repeat.ts";

const LONGEST_PAUSE_MS = 600_000;

/** Queries leave out an execution from the moment it expires, whenever its part is dropped. */
export const unexpired = (retentionMs: number): Sql => sql`completed_at >= ${Date.now() - retentionMs}`;

/** Drops each part whose executions have all expired. A part spans at most a day, and nothing is rewritten. */
export function startRetention(database: Database, retentionMs: number, log: Logger): Repeating {
  async function dropExpired(): Promise<void> {
    const cutoff = Date.now() - retentionMs;
    const endOfDay = (Math.floor(cutoff / DAY_MS) + 1) * DAY_MS;
    const parts = await database.select<{ part: string }>(sql`
      SELECT _part AS part FROM executions WHERE completed_at < ${endOfDay}
      GROUP BY part HAVING max(completed_at) < ${cutoff}`);
    for (const { part } of parts) await database.command(sql`ALTER TABLE executions DROP PART ${part}`);
  }

  return repeat(Math.max(1000, Math.min(retentionMs / 2, LONGEST_PAUSE_MS)), () =>
    // A merge or another replica may have taken a part meanwhile.
    dropExpired().catch(({ message }: Error) => log.warn({ cause: message }, "Expired history is left for next time")),
  );
}
