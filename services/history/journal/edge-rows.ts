import type { Edge } from "../../../shared/lineage/nodes.ts";
import { escapeText } from "../clickhouse/sql.ts";
import { whole } from "./execution-row.ts";

export const EDGE_COLUMNS = ["deadline", "side", "project", "node", "other", "label", "type", "events", "last_at"];

/** The row by which a later writer can tell that an insert into `edges` was stored. */
export const edgesReceipt = (receipt: string): string => `\tsource\t\t${receipt}\t\t\t\t1\t0\n`;

export type TypedEdge = Edge & { type: string };

/** Adds up a batch's events by edge, so that an edge which repeats costs one row. */
export class EdgeCounts {
  readonly #counts = new Map<string, { events: number; lastAt: number }>();

  /** A negative number of `events` takes them out of the graph. */
  add(project: string, edge: TypedEdge, at: number, events = 1): void {
    this.#count("source", project, edge.source, edge.target, edge, at, events);
  }

  /** Counts a label towards the event schema. */
  addLabel(project: string, process: string, logic: string, edge: TypedEdge, at: number, events = 1): void {
    this.#count("emits", project, process, logic, edge, at, events);
  }

  #count(
    side: string,
    project: string,
    node: string,
    other: string,
    edge: TypedEdge,
    at: number,
    events: number,
  ): void {
    const key =
      `${side}\t${escapeText(project)}\t${escapeText(node)}\t${escapeText(other)}` +
      `\t${escapeText(edge.label)}\t${escapeText(edge.type)}`;
    const count = this.#counts.get(key);
    if (!count) return void this.#counts.set(key, { events, lastAt: at });
    count.events += events;
    count.lastAt = Math.max(count.lastAt, at);
  }

  /** Tab-separated rows: each edge from both of its ends, and each label. */
  *rows(): Generator<string> {
    for (const [key, { events, lastAt }] of this.#counts) {
      const counts = `\t${events}\t${whole(lastAt)}\n`;
      yield `\t${key}${counts}`;
      const [side, project, source, target, label, type] = key.split("\t");
      if (side === "source") yield `\ttarget\t${project}\t${target}\t${source}\t${label}\t${type}${counts}`;
    }
  }
}
