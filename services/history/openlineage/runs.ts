// Stored tasks as OpenLineage runs: a START event, and one that says how the task ended.
import type { PackedTask } from "../../../shared/journal/packed.ts";
import { AUTOMATIC_LABELS } from "../../../shared/lineage/nodes.ts";
import { MAX_SHARDS, taskIdOf } from "../../../shared/model/ids.ts";
import type { Database } from "../clickhouse/database.ts";
import { sql } from "../clickhouse/sql.ts";
import { ofExecutions } from "../queries/event-filter.ts";
import { datasetOf, NAMESPACE } from "./datasets.ts";

const PRODUCER = "urn:logicrail:history";
const RUN_EVENT = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent";
const ERROR_FACET = "https://openlineage.io/spec/facets/1-0-1/ErrorMessageRunFacet.json#/$defs/ErrorMessageRunFacet";

export type Run = [start: object, end: object];

interface Row {
  id: string;
  project: string;
  processes: string[];
  source: string;
  completed_at: number;
  /** Each task's status, error and attempts, without its result. */
  tasks: string[];
}

interface Access {
  id: string;
  task: number;
  reads: string[];
  writes: string[];
}

const datasetsOf = (nodes: string[]): object[] =>
  [...new Set(nodes)].flatMap((node) => (node && datasetOf(node)) || []);

function runOf(row: Row, position: number, { reads = [], writes = [] }: Partial<Access> = {}): Run {
  const [status, , error, attempts]: PackedTask = JSON.parse(row.tasks[position] as string);
  const [, , lastStart = row.completed_at, lastDuration = 0] = attempts.at(-1) ?? [];
  const runId = taskIdOf(row.id, position);
  const eventAt = (eventType: string, time: number, facets?: object): object => ({
    eventType,
    eventTime: new Date(time).toISOString(),
    producer: PRODUCER,
    schemaURL: RUN_EVENT,
    run: { runId, facets },
    job: { namespace: NAMESPACE, name: `${row.project}/${row.processes[position]}` },
    inputs: datasetsOf([row.source, ...reads]),
    outputs: datasetsOf(writes),
  });
  const facets = error && {
    errorMessage: {
      _producer: PRODUCER,
      _schemaURL: ERROR_FACET,
      message: `${error.name}: ${error.message}`,
      programmingLanguage: "JAVASCRIPT",
      stackTrace: error.stack,
    },
  };
  const ending = status === "success" ? "COMPLETE" : status === "cancelled" ? "ABORT" : "FAIL";
  return [
    eventAt("START", attempts[0]?.[2] ?? lastStart),
    eventAt(ending, Math.ceil(lastStart + lastDuration), facets ?? undefined),
  ];
}

/** The tasks of the executions whose serials in a shard run from `from` up to, but not including, `to`. */
export async function readRuns(database: Database, shard: number, from: number, to: number): Promise<Run[]> {
  await database.syncReplica();
  const rows = await database.select<Row>(sql`
    SELECT id, project, processes, source, completed_at,
      arrayMap(task -> concat('[', task[1], ',null,', task[3], ',', task[4], ']'),
        arrayMap(text -> JSONExtractArrayRaw(text), JSONExtractArrayRaw(detail, 2))) AS tasks
    FROM executions
    WHERE serial >= ${from * MAX_SHARDS} AND serial < ${to * MAX_SHARDS} AND serial % ${MAX_SHARDS} = ${shard}
    ORDER BY serial`);
  if (rows.length === 0) return [];

  const { read, write } = AUTOMATIC_LABELS;
  const accesses = await database.select<Access>(sql`
    SELECT toString(execution_id) AS id, task,
      arraySort(groupUniqArrayIf(source, key = ${read})) AS reads,
      arraySort(groupUniqArrayIf(target, key = ${write})) AS writes
    FROM events
    WHERE keyed_by = 'label' AND project IN ${[...new Set(rows.map(({ project }) => project))]} AND automatic = 1
      AND ${ofExecutions(rows.map(({ id }) => id))}
    GROUP BY execution_id, task`);
  const byTask = new Map(accesses.map((access) => [taskIdOf(access.id, access.task), access]));
  return rows.flatMap((row) =>
    row.tasks.map((_, position) => runOf(row, position, byTask.get(taskIdOf(row.id, position)))),
  );
}
