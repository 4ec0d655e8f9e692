import type { Message } from "../../sandbox/task.ts";
import type { Redactor } from "../../secrets/redact.ts";
import type { Column, RowSink } from "./driver.ts";
import { mapNested } from "./values.ts";

/** Rows on their way to the isolate. Each is an array, and bytes in it are `{start, end}` in the message's bytes. */
export class Rows implements RowSink {
  /** What the server has sent since the last `take`. */
  size = 0;
  #columns: Column[] = [];
  #rows: unknown[][] = [];
  readonly #redactor: Redactor;

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  get count(): number {
    return this.#rows.length;
  }

  columns(columns: Column[]): void {
    this.#columns = columns;
    this.#rows = [];
  }

  row(values: unknown[]): void {
    this.#rows.push(values);
  }

  /** Removes the rows so far, or as many of them as make about `bytes`. */
  take(bytes = Number.POSITIVE_INFINITY): Message {
    const share = Math.min(1, bytes / this.size);
    const rows = this.#rows.splice(0, Math.ceil(this.count * share));
    this.size = this.count > 0 ? this.size * (1 - share) : 0;

    const parts: Uint8Array[] = [];
    let end = 0;
    const place = (value: Uint8Array): object => {
      const start = end;
      const part = this.#redactor.bytes(value);
      parts.push(part);
      end += part.length;
      return { start, end };
    };
    this.#columns.forEach(({ holds }, index) => {
      if (holds === "bytes") for (const row of rows) row[index] = mapNested(row[index], place);
    });
    const json = this.#redactor.json({ columns: this.#columns, rows });
    return parts.length > 0 ? { json, bytes: Buffer.concat(parts) } : { json };
  }
}
