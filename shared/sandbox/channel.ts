import type { Duplex } from "node:stream";
import { Packr, RESERVE_START_SPACE } from "msgpackr";

const packr = new Packr({ useRecords: false });

/** The far end is not trusted, so what it can make this end hold is bounded. */
const MAX_FRAME_BYTES = 2 ** 30;

/** Messages over a pipe. Those of one event-loop turn travel as one frame: a 32-bit length, then a MessagePack array. */
export class Channel<Outgoing, Incoming> {
  readonly #pipe: Duplex;
  readonly #receive: (messages: Incoming[]) => void;
  #outbox: Outgoing[] = [];
  #flushIsDue = false;
  #chunks: Buffer[] = [];
  #buffered = 0;
  #needed = 4;

  /** A frame that cannot be read, or that `receive` throws on, destroys the pipe with that error. */
  constructor(pipe: Duplex, receive: (messages: Incoming[]) => void) {
    this.#pipe = pipe;
    this.#receive = receive;
    pipe.on("data", (chunk: Buffer) => {
      try {
        this.#read(chunk);
      } catch (error) {
        pipe.destroy(error as Error);
      }
    });
  }

  send(message: Outgoing): void {
    this.#outbox.push(message);
    if (this.#flushIsDue) return;
    this.#flushIsDue = true;
    setImmediate(this.#flushWhenDue);
  }

  readonly #flushWhenDue = (): void => {
    this.#flushIsDue = false;
    this.flush();
  };

  flush(): void {
    if (this.#outbox.length === 0) return;
    const frame = packr.pack(this.#outbox, RESERVE_START_SPACE | 4);
    this.#outbox = [];
    frame.writeUInt32LE(frame.length - 4);
    if (this.#pipe.writable) this.#pipe.write(frame);
  }

  #read(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#buffered += chunk.length;
    if (this.#buffered < this.#needed) return;
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (;;) {
      this.#needed = rest.length < 4 ? 4 : 4 + rest.readUInt32LE();
      if (this.#needed > MAX_FRAME_BYTES) throw new RangeError(`A frame of ${this.#needed} bytes is too long`);
      if (rest.length < this.#needed) break;
      this.#receive(packr.unpack(rest.subarray(4, this.#needed)));
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length ? [rest] : [];
    this.#buffered = rest.length;
  }
}
