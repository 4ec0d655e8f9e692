import type { ExecutionFilter } from "../../../shared/history/executions.ts";
import { all, joined, sql } from "../clickhouse/sql.ts";
import { createdWithin, matching, ofKind } from "./execution-filter.ts";
import { countOf, type Reading } from "./store.ts";

const HOUR_MS = 3_600_000;

/** The `counts` projection has the whole hours, so only the rows at the ends of the period are read. */
export async function countExecutions(reading: Reading, filter: ExecutionFilter): Promise<number> {
  const { database, retentionMs } = reading;
  const { projects: _projects, process: _process, trigger: _trigger, status: _status, from, to, ...others } = filter;
  const rows = sql`executions WHERE ${matching(reading, filter)}`;
  const firstKept = Math.ceil((Date.now() - retentionMs) / HOUR_MS);
  const first = Math.ceil((from ?? 0) / HOUR_MS);
  const end = Math.floor(Math.min(to ?? 2 ** 48, 2 ** 48) / HOUR_MS);
  if (first >= end || Object.values(others).some(Boolean)) return countOf(database, rows);

  const inKeptHours = sql`${rows} AND completed_at >= ${firstKept * HOUR_MS}`;
  const shares = [
    sql`executions WHERE ${all(
      ofKind(filter),
      sql`intDiv(completed_at, ${HOUR_MS}) >= ${firstKept}`,
      sql`intDiv(created_at, ${HOUR_MS}) BETWEEN ${first} AND ${end - 1}`,
    )}`,
    sql`${rows} AND completed_at < ${firstKept * HOUR_MS}`,
    from !== undefined && sql`${inKeptHours} AND ${createdWithin(undefined, first * HOUR_MS - 1)}`,
    to !== undefined && sql`${inKeptHours} AND ${createdWithin(end * HOUR_MS)}`,
  ];
  const counts = shares.flatMap((share) => (share ? sql`SELECT count() AS count FROM ${share}` : []));
  const found = await database.select<{ count: number }>(joined(counts, " UNION ALL "));
  return found.reduce((total, { count }) => total + count, 0);
}
