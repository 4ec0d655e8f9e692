import { AUTOMATIC_EVENT_TYPE, type EmittedEvent, type EventOrigin } from "../../../shared/model/event.ts";
import type { Identity } from "../../../shared/model/release.ts";
import { type Block, encodeAll, Integers, Names, Texts } from "../clickhouse/native.ts";
import { type Sql, sql } from "../clickhouse/sql.ts";
import type { Rows } from "./rows.ts";

/** The values of `keyed_by`: label, source and target. */
const KEYED_BY = [1, 2, 3];
/** The columns that every event has, besides its texts. */
const FIXED_BYTES = 100;

const NO_ID = "00000000-0000-0000-0000-000000000000";
const NOBODY: Identity = { id: "", name: "", revision: 0 };

/** The inverse of `taskIdOf`. */
const positionOf = (taskId: string): number => Number.parseInt(taskId.slice(15, 18), 16);

const isSame = (a: Identity, b: Identity): boolean => a.id === b.id && a.name === b.name && a.revision === b.revision;

/** Each event becomes three rows, which differ only in their key. */
export class EventRows implements Rows {
  readonly table = "events";
  size = 0;
  #events = 0;
  #emitter = { process: NOBODY, logic: NOBODY, text: "" };
  readonly #receipt: string;
  readonly #labels = new Texts();
  readonly #columns = {
    project: new Names(),
    automatic: new Integers("UInt8"),
    timestamp: new Integers("Int64"),
    serial: new Integers("UInt64"),
    label: new Names(),
    source: new Texts(),
    target: new Texts(),
    type: new Names(),
    meta: new Texts(),
    sequence: new Integers("UInt32"),
    execution_id: new Texts(),
    task: new Integers("UInt16"),
    emitter: new Names(),
  };

  /** The receipt is stored as an event of no project. */
  constructor(receipt: string) {
    this.#receipt = receipt;
    const event = { label: "", source: receipt, target: "", meta: "", type: "", sequence: 0, timestamp: 0 };
    this.add({ project: "", executionId: NO_ID, taskId: NO_ID, process: NOBODY }, { ...event, logic: NOBODY }, 0);
  }

  add({ project, executionId, taskId, process }: EventOrigin, event: EmittedEvent, serial: number): void {
    const { label, source, target, meta, logic } = event;
    if (!isSame(process, this.#emitter.process) || !isSame(logic, this.#emitter.logic)) {
      const text = JSON.stringify([process.id, process.name, process.revision, logic.id, logic.name, logic.revision]);
      this.#emitter = { process, logic, text };
    }
    const columns = this.#columns;
    this.#labels.add(label);
    columns.project.add(project);
    columns.automatic.add(event.type === AUTOMATIC_EVENT_TYPE ? 1 : 0);
    columns.timestamp.add(event.timestamp);
    columns.serial.add(serial);
    columns.label.add(label);
    columns.source.add(source);
    columns.target.add(target);
    columns.type.add(event.type);
    columns.meta.add(meta);
    columns.sequence.add(event.sequence);
    columns.execution_id.add(executionId);
    columns.task.add(positionOf(taskId));
    columns.emitter.add(this.#emitter.text);
    this.size += KEYED_BY.length * (FIXED_BYTES + label.length + source.length + target.length + meta.length);
    this.#events++;
  }

  proof(): Sql {
    return sql`SELECT 1 FROM events WHERE keyed_by = 'source' AND project = '' AND key = ${this.#receipt} LIMIT 1`;
  }

  block(): Block {
    const keys = [this.#labels, this.#columns.source, this.#columns.target].flatMap((column) => column.encode().data);
    return {
      rows: this.#events * KEYED_BY.length,
      columns: {
        keyed_by: { type: "Int8", data: KEYED_BY.map((value) => Buffer.alloc(this.#events, value)) },
        key: { type: "String", data: keys },
        ...encodeAll(this.#columns, KEYED_BY.length),
      },
    };
  }
}
