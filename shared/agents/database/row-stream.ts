import type { Message } from "../../sandbox/task.ts";
import { READ_AHEAD_BYTES, replyTooLarge } from "../bytes.ts";
import type { SqlConnection } from "./driver.ts";
import type { Rows } from "./rows.ts";

const BATCH_BYTES = READ_AHEAD_BYTES / 4;

/** A result that logic reads batch by batch. The server is held back by not reading from its socket. */
export class RowStream {
  readonly #rows: Rows;
  readonly #limit: number;
  #connection: SqlConnection | undefined;
  #readAhead = READ_AHEAD_BYTES;
  #isInTheWay = false;
  #isDropped = false;
  #end: { error?: unknown } | undefined;
  #wake: (() => void) | undefined;

  constructor(rows: Rows, limit: number) {
    this.#rows = rows;
    this.#limit = limit;
  }

  /** Called after each chunk that the server sent. */
  onInput(connection: SqlConnection): void {
    this.#connection = connection;
    if (this.#isDropped) return void this.#rows.columns([]);
    if (this.#rows.size > this.#limit && (this.#isInTheWay || this.#rows.count === 0)) {
      const advice = this.#isInTheWay
        ? "a stream is held whole when its connection must run another statement; stream from a second client"
        : "select less in each row";
      throw replyTooLarge(this.#limit, advice);
    }
    if (this.#rows.count === 0) return;
    if (this.#rows.size > this.#readAhead && !this.#isInTheWay) connection.input.pause();
    this.#wake?.();
  }

  /** Reads ahead as far as the limit allows, so that its connection may come free. */
  hurry(mustFinish: boolean): void {
    this.#readAhead = this.#limit;
    this.#isInTheWay ||= mustFinish;
    this.#connection?.input.resume();
  }

  /** The rest is read and thrown away. */
  drop(): void {
    this.#isDropped = true;
    this.#connection?.input.resume();
    this.#wake?.();
  }

  end(error?: unknown): void {
    this.#connection?.input.resume();
    this.#connection = undefined;
    this.#end = { error };
    this.#wake?.();
  }

  async *batches(): AsyncIterable<Message> {
    while (!this.#isDropped) {
      if (this.#rows.count > 0) {
        const batch = this.#rows.take(BATCH_BYTES);
        if (this.#rows.size < this.#readAhead) this.#connection?.input.resume();
        yield batch;
      } else if (this.#end) {
        if (this.#end.error) throw this.#end.error;
        return;
      } else {
        await new Promise<void>((wake) => {
          this.#wake = wake;
        });
      }
    }
  }
}
