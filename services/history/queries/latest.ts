import type { ExecutionFilter, LatestOfTrigger } from "../../../shared/history/executions.ts";
import { all, joined, sql } from "../clickhouse/sql.ts";
import { createdWithin, matching, ofKind } from "./execution-filter.ts";
import type { Reading } from "./store.ts";

interface Row {
  project: string;
  trigger: string;
  id: string;
  at: number;
  failedId: string;
  failedAt: number;
  message: string;
}

/** The times are found first, in the `counts` projection, so that ids and errors are read for only a few rows. */
export async function latestByTrigger(
  reading: Reading,
  filter: Pick<ExecutionFilter, "projects" | "from">,
): Promise<LatestOfTrigger[]> {
  const { database } = reading;
  const ofTriggers = sql`trigger_type NOT IN ('Manual', 'Invoke')`;
  const where = all(matching(reading, filter), ofTriggers);
  const times = await database.select<{ at: number }>(sql`
    SELECT max(created_at) AS at FROM executions WHERE ${all(ofKind(filter), ofTriggers)}
    GROUP BY project, trigger, status`);
  const moments = times.map(({ at }) => sql`(${createdWithin(at, at)})`);
  const rows = await database.select<Row>(sql`
    SELECT project, trigger, max(executions.id) AS id, max(created_at) AS at,
      maxIf(executions.id, status = 'error') AS failedId, maxIf(created_at, status = 'error') AS failedAt,
      argMaxIf(leftUTF8(arrayFirst(x -> x != '', task_errors), 500), executions.id, status = 'error') AS message
    FROM (SELECT * FROM executions WHERE ${where} AND (${joined([sql`0`, ...moments], " OR ")})) AS executions
    GROUP BY project, trigger ORDER BY project, trigger`);
  return rows.map(({ project, trigger, id, at, failedId, failedAt, message }) => ({
    project,
    trigger,
    last: { id, at },
    lastFailure: failedAt > 0 ? { id: failedId, at: failedAt, message } : undefined,
  }));
}
