// Fills a store with a month of executions and a graph that grows: old nodes become hubs, and edges run both ways
// between any two nodes, so there are cycles. Rows are made inside ClickHouse, the same ones on every run.
// Usage: node generate.ts FOLDER EXECUTIONS EVENTS. It adds only what the folder lacks.
import { setTimeout as sleep } from "node:timers/promises";
import { type Database, openDatabase } from "../../services/history/clickhouse/database.ts";
import { migrate } from "../../services/history/clickhouse/migrate.ts";
import { joined, type Sql, sql } from "../../services/history/clickhouse/sql.ts";
import { countOf } from "../../services/history/queries/store.ts";
import { limits } from "../../shared/model/limits.ts";
import { identity, planFor } from "../../tests/support/journal.ts";

const PROJECTS = ["bench", "other"];
export const EVENTS_A_NODE = 10;
const EVENTS_AN_EXECUTION = 10;
const MS_APART = 240;
const EXECUTIONS_AN_INSERT = 400_000;
const EVENTS_AN_INSERT = 5_000_000;

const ONE_PART = sql`SETTINGS max_threads = 1, min_insert_block_size_rows = 100000000, min_insert_block_size_bytes = 8000000000`;

/** From 0 up to 1. */
const draw = (of: Sql, salt: number): Sql => sql`(intHash64(${of} * 16 + ${salt}) / 18446744073709551616.)`;
const project = (run: Sql): Sql => sql`toLowCardinality(if(${run} % 10 = 9, 'other', 'bench'))`;

function idOf(run: Sql, firstAt: number): Sql {
  const time = sql`toUInt128(${firstAt} + ${run} * ${MS_APART})`;
  const random = sql`bitOr(bitShiftRight(intHash64(${run}), 2), 0x8000000000000000)`;
  const bits = sql`bitShiftLeft(${time}, 80) + bitShiftLeft(toUInt128(0x7000), 64) + ${random}`;
  return sql`UUIDNumToString(toFixedString(reverse(reinterpretAsFixedString(toUInt128(${bits}))), 16))`;
}

function addExecutions(database: Database, firstAt: number, from: number, count: number): Promise<void> {
  const run = sql`number`;
  const plans = PROJECTS.flatMap((name) =>
    Array.from({ length: 10 }, (_, n) => sql`${JSON.stringify(planFor(name, [`process-${n}`], `route-${n}`))}`),
  );
  const logics = ["emit", "result"].map((name) => sql`${JSON.stringify(Object.values(identity(name)))}`);
  const detail =
    '[{},[["success",{"json":"{}"},null,[["success",null,AT,1,[["success",1,1,null],["success",0,0,null]]]]]]]';
  return database.command(sql`
    INSERT INTO executions (id, serial, created_at, completed_at, status, plan, project, trigger, trigger_type, processes, source,
      task_statuses, task_durations, task_errors, logics, log_tasks, log_logics, log_levels, log_times, log_messages,
      log_is_json, detail, payload_kind, payload_fields, payload_data)
    WITH toUInt8(10 * pow(${draw(run, 0)}, 2)) AS n, ${firstAt} + number * ${MS_APART} AS at,
      ${draw(run, 1)} < 0.02 AS failed, toUInt32(pow(200, ${draw(run, 2)})) AS ms
    SELECT ${idOf(run, firstAt)}, number * 256, at, at + ms, if(failed, 'error', 'success') AS outcome,
      [${joined(plans)}][1 + n + 10 * (number % 10 = 9)], ${project(run)} AS owner, concat('route-', n), 'ApiRoute', [concat('process-', n)],
      concat('route:POST /', owner, '/route-', n), [outcome], [ms], [if(failed, 'Error: no such customer', '')],
      [${joined(logics)}], [0], ['emit'], ['info'], [at], [concat('Greeting visitor-', intHash32(number) % 1000000)], [0],
      replaceAll(${detail}, 'AT', toString(at)), 'http', '{"method":"POST","path":"/bench/hello","headers":{}}',
      rightPad(concat('{"order":"', hex(intHash64(number + 1)), '"}'), 100)
    FROM numbers(${from}, ${count}) ${ONE_PART}`);
}

async function addEvents(database: Database, firstAt: number, from: number, count: number): Promise<void> {
  const run = sql`intDiv(number, ${EVENTS_AN_EXECUTION})`;
  const node = (salt: number, skew: number): Sql =>
    sql`concat('node-', toUInt32((10 + number / ${EVENTS_A_NODE}) * pow(${draw(sql`number`, salt)}, ${skew})))`;
  const events = sql`(
    SELECT number, ${project(run)} AS project, ${firstAt} + ${run} * ${MS_APART} AS timestamp, ${node(3, 3)} AS source,
      ${node(4, 2)} AS target, toLowCardinality(concat('Label', toUInt8(20 * pow(${draw(sql`number`, 5)}, 2)))) AS label,
      toUUID(${idOf(run, firstAt)}) AS execution_id
    FROM numbers(${from}, ${count}))`;
  const emitter = JSON.stringify([identity("process-0"), identity("emit")].flatMap(Object.values));
  await database.command(sql`
    INSERT INTO events (keyed_by, key, project, timestamp, serial, label, source, target, type, meta, sequence, execution_id, emitter)
    SELECT by, multiIf(by = 1, CAST(label AS String), by = 2, source, target), project, timestamp, (number + 20000000) * 256,
      label, source, target, toLowCardinality('default'), concat('{"amount":', intHash32(number) % 1000, '}'),
      number % ${EVENTS_AN_EXECUTION}, execution_id, toLowCardinality(${emitter})
    FROM ${events} ARRAY JOIN [1, 2, 3] AS by ${ONE_PART}`);
  await database.command(sql`
    INSERT INTO edges (side, project, node, other, label, type, events, last_at)
    SELECT end, project, if(end = 1, source, target), if(end = 1, target, source), label, toLowCardinality('default'), 1, timestamp
    FROM ${events} ARRAY JOIN [1, 2] AS end ${ONE_PART}`);
}

export const openFolder = (folder: string): Promise<Database> =>
  openDatabase({ ...limits.parse({}), clickhouseUrl: `chdb:${folder}` });

async function generate(folder: string, executions: number, events: number): Promise<void> {
  const database = await openFolder(folder);
  await migrate(database);
  const [first] = await database.select<{ at: number }>(
    sql`SELECT created_at AS at FROM executions ORDER BY id LIMIT 1`,
  );
  const firstAt = first?.at ?? Date.now() - 10_000_000 * MS_APART;
  const tables = [
    [addExecutions, executions, EXECUTIONS_AN_INSERT, sql`executions WHERE trigger LIKE 'route-%'`],
    [addEvents, events, EVENTS_AN_INSERT, sql`events WHERE keyed_by = 'label' AND key LIKE 'Label%'`],
  ] as const;
  for (const [add, wanted, step, rows] of tables) {
    for (let have = await countOf(database, rows); have < wanted; have += step) {
      await add(database, firstAt, have, Math.min(step, wanted - have));
      console.log(`${add.name}: ${Math.min(have + step, wanted)} after ${Math.round(process.uptime())} s`);
    }
  }
  while ((await countOf(database, sql`system.merges`)) > 0) await sleep(1000);
  await database.close();
}

if (import.meta.main) await generate(String(process.argv[2]), Number(process.argv[3]), Number(process.argv[4]));
