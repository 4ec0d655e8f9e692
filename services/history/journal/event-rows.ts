import type { PackedEvent, PackedEvents } from "../../../shared/journal/packed.ts";
import { AUTOMATIC_EVENT_TYPE } from "../../../shared/model/event.ts";
import { type Block, encodeAll, Integers, Names, Texts } from "../clickhouse/native.ts";
import { type Sql, sql } from "../clickhouse/sql.ts";
import type { Rows } from "./rows.ts";

/** The values of `keyed_by`: label, source and target. */
const KEYED_BY = [1, 2, 3];
/** The columns that every event has, besides its texts. */
const FIXED_BYTES = 100;

const NO_ID = "00000000-0000-0000-0000-000000000000";

/** The inverse of `taskIdOf`. */
const positionOf = (taskId: string): number => Number.parseInt(taskId.slice(15, 18), 16);

/** Each event becomes three rows, which differ only in their key. */
export class EventRows implements Rows {
  readonly table = "events";
  size = 0;
  #events = 0;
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
    this.add(["", NO_ID, NO_ID, 0, []], ["", receipt, "", "", "", 0, 0, 0], "", 0);
  }

  add([project, executionId, taskId]: PackedEvents, event: PackedEvent, emitter: string, serial: number): void {
    const [label, source, target, meta, type, sequence, timestamp] = event;
    const columns = this.#columns;
    this.#labels.add(label);
    columns.project.add(project);
    columns.automatic.add(type === AUTOMATIC_EVENT_TYPE ? 1 : 0);
    columns.timestamp.add(timestamp);
    columns.serial.add(serial);
    columns.label.add(label);
    columns.source.add(source);
    columns.target.add(target);
    columns.type.add(type);
    columns.meta.add(meta);
    columns.sequence.add(sequence);
    columns.execution_id.add(executionId);
    columns.task.add(positionOf(taskId));
    columns.emitter.add(emitter);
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
