import { type Block, encodeAll, Integers, Names, Texts } from "../clickhouse/native.ts";
import { type Sql, sql } from "../clickhouse/sql.ts";
import type { Rows } from "./rows.ts";

const SIDES = { source: 1, target: 2, emits: 3 };
/** The columns that every row has, besides its nodes. */
const FIXED_BYTES = 40;

export interface EdgeCount {
  project: string;
  node: string;
  other: string;
  label: string;
  type: string;
  events: number;
  lastAt: number;
}

/** Adds up a batch's edges, so that one which repeats costs one row. */
export class EdgeCounts {
  readonly #counts = new Map<string, EdgeCount>();
  #last: EdgeCount | undefined;

  add(project: string, node: string, other: string, label: string, type: string, at: number): void {
    let count = this.#last;
    const repeats =
      count?.other === other &&
      count.node === node &&
      count.label === label &&
      count.type === type &&
      count.project === project;
    if (!count || !repeats) {
      // Users' text may hold any separator, so the lengths keep the parts apart.
      const key = `${node.length} ${other.length} ${label.length} ${project}/${node}${other}${label}${type}`;
      count = this.#counts.get(key);
      if (!count) {
        count = { project, node, other, label, type, events: 0, lastAt: at };
        this.#counts.set(key, count);
      }
      this.#last = count;
    }
    count.events++;
    if (at > count.lastAt) count.lastAt = at;
  }

  values(): MapIterator<EdgeCount> {
    return this.#counts.values();
  }
}

export class EdgeRows implements Rows {
  readonly table = "edges";
  size = 0;
  #rows = 0;
  readonly #receipt: string;
  readonly #columns = {
    side: new Integers("Int8"),
    project: new Names(),
    node: new Texts(),
    other: new Texts(),
    label: new Names(),
    type: new Names(),
    events: new Integers("Int64"),
    last_at: new Integers("Int64"),
  };

  /** The receipt is stored as an edge of no project. */
  constructor(receipt: string) {
    this.#receipt = receipt;
    this.add("source", { project: "", node: receipt, other: "", label: "", type: "", events: 1, lastAt: 0 });
  }

  /** The `target` side sees the edge from its other end. */
  add(side: keyof typeof SIDES, { project, node, other, label, type, events, lastAt }: EdgeCount): void {
    const columns = this.#columns;
    columns.side.add(SIDES[side]);
    columns.project.add(project);
    columns.node.add(side === "target" ? other : node);
    columns.other.add(side === "target" ? node : other);
    columns.label.add(label);
    columns.type.add(type);
    columns.events.add(events);
    columns.last_at.add(lastAt);
    this.size += FIXED_BYTES + node.length + other.length;
    this.#rows++;
  }

  proof(): Sql {
    return sql`SELECT 1 FROM edges WHERE side = 'source' AND project = '' AND node = ${this.#receipt} LIMIT 1`;
  }

  block(): Block {
    return { rows: this.#rows, columns: encodeAll(this.#columns) };
  }
}
