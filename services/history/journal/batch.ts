import type { FinishedExecution, JournalEntry, TaskEvents } from "../../../shared/journal/record.ts";
import { AUTOMATIC_LABELS, processNode } from "../../../shared/lineage/nodes.ts";
import { AUTOMATIC_EVENT_TYPE } from "../../../shared/model/event.ts";
import { MAX_SHARDS } from "../../../shared/model/ids.ts";
import { type Sql, sql } from "../clickhouse/sql.ts";
import { EDGE_COLUMNS, EdgeCounts, edgesReceipt } from "./edge-rows.ts";
import { EVENT_COLUMNS, eventRows, eventsReceipt } from "./event-rows.ts";
import { EXECUTION_COLUMNS, executionRow, whole } from "./execution-row.ts";

export const DAY_MS = 86_400_000;

/** Rows leave the JavaScript heap in pieces of this many characters, before the collector has to move them. */
const PIECE_LENGTH = 2 ** 16;
const INSERT_BYTES = 48 * 2 ** 20;

/** Rows that ClickHouse stores whole or not at all. Each row starts with an empty field, for the deadline. */
export interface Insert {
  table: string;
  columns: string[];
  rows: Buffer[];
  /** Gives a row if the insert was stored. */
  proof: Sql;
}

/** Gathers rows into inserts of a bounded size. The same rows always give the same inserts. */
class Inserts {
  readonly #inserts: Insert[] = [];
  readonly #begin: (firstRow: string, index: number) => Insert;
  #text = "";
  #room = 0;

  constructor(begin: (firstRow: string, index: number) => Insert) {
    this.#begin = begin;
  }

  add(row: string): void {
    if (this.#room <= 0) {
      this.#inserts.push(this.#begin(row, this.all().length));
      this.#room = INSERT_BYTES;
    }
    this.#text += row;
    this.#room -= row.length;
    if (this.#text.length >= PIECE_LENGTH) this.all();
  }

  all(): Insert[] {
    // This is also where a lone surrogate, which UTF-8 cannot hold, becomes U+FFFD.
    if (this.#text) this.#inserts.at(-1)?.rows.push(Buffer.from(this.#text));
    this.#text = "";
    return this.#inserts;
  }
}

export const edgesInsert = (receipt: string): Insert => ({
  table: "edges",
  columns: EDGE_COLUMNS,
  rows: [Buffer.from(edgesReceipt(receipt))],
  proof: sql`SELECT 1 FROM edges WHERE side = 'source' AND project = '' AND node = ${receipt} LIMIT 1`,
});

const eventsInsert = (receipt: string): Insert => ({
  table: "events",
  columns: EVENT_COLUMNS,
  rows: [Buffer.from(eventsReceipt(receipt))],
  proof: sql`SELECT 1 FROM events WHERE keyed_by = 'label' AND project = '' AND automatic = 0 AND key = ${receipt} LIMIT 1`,
});

const executionsInsert = (firstRow: string): Insert => ({
  table: "executions",
  columns: EXECUTION_COLUMNS,
  rows: [],
  proof: sql`SELECT 1 FROM executions WHERE id = ${firstRow.split("\t", 2)[1] as string} LIMIT 1`,
});

/** Turns a range of one shard's journal into inserts. */
export class Batch {
  /** How many serials its tasks and events took. */
  serials = 0;
  executions = 0;
  events = 0;
  readonly #firstSerial: number;
  /** By day, since an insert into two partitions could be stored in part. */
  readonly #executions = new Map<number, Inserts>();
  readonly #events: Inserts;
  readonly #edges: Inserts;
  readonly #counts = new EdgeCounts();

  /** `firstId` is the id of the range's first entry, and `serial` the shard's count before it. */
  constructor({ shard, firstId, serial }: { shard: number; firstId: string; serial: number }) {
    this.#firstSerial = serial * MAX_SHARDS + shard;
    this.#events = new Inserts((_, index) => eventsInsert(`${shard}:${firstId}:${index}`));
    this.#edges = new Inserts((_, index) => edgesInsert(`${shard}:${firstId}:${index}`));
  }

  add({ executions, events }: JournalEntry): void {
    for (const taskEvents of events) this.#addEvents(taskEvents);
    for (const execution of executions) this.#addExecution(execution);
  }

  /** Executions come last, so that whoever can see one can see its events. */
  finish(): Insert[] {
    for (const row of this.#counts.rows()) this.#edges.add(row);
    return [this.#events, this.#edges, ...this.#executions.values()].flatMap((inserts) => inserts.all());
  }

  #takeSerials(count: number): number {
    this.serials += count;
    return this.#firstSerial + (this.serials - count) * MAX_SHARDS;
  }

  #addEvents(origin: TaskEvents): void {
    const { project, process } = origin;
    for (const event of origin.events) {
      this.#events.add(eventRows(origin, event, this.#takeSerials(1)));
      this.#counts.add(project, event, event.timestamp);
      if (event.type === AUTOMATIC_EVENT_TYPE) continue;
      this.#counts.addLabel(project, process.name, event.logic.name, event, event.timestamp);
    }
    this.events += origin.events.length;
  }

  #addExecution(finished: FinishedExecution): void {
    const { plan, createdAt, source = plan.source } = finished.execution;
    const day = Math.trunc(whole(finished.completedAt) / DAY_MS);
    let inserts = this.#executions.get(day);
    if (!inserts) {
      inserts = new Inserts(executionsInsert);
      this.#executions.set(day, inserts);
    }
    inserts.add(executionRow(finished, this.#takeSerials(plan.tasks.length)));
    this.executions++;
    if (!source) return;
    for (const { process } of plan.tasks) {
      const target = processNode(plan.project, process.name);
      const edge = { source, target, label: AUTOMATIC_LABELS.trigger, type: AUTOMATIC_EVENT_TYPE };
      this.#counts.add(plan.project, edge, createdAt);
    }
  }
}
