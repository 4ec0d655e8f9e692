import type { TextDecoder } from "node:util";
import { SHORT } from "../../sdk/bytes.ts";
import type { Entry } from "./isolate.ts";
import type { Runner } from "./runner.ts";
import type { Seat } from "./seat.ts";

/** A view enters an isolate with all of its buffer, which here holds other tasks' messages too. */
export const ownBytes = (bytes: Uint8Array): Uint8Array => new Uint8Array(bytes);

/** One try at a task, from the order to start it until its last notice. Times are from `performance.now()`. */
export class Run {
  readonly id: number;
  readonly runner: Runner;
  /** It must not be tried on this process's own thread. */
  careful: boolean;
  seat: Seat | undefined;
  readonly queuedAt = performance.now();
  startedAt = 0;
  deadline = 0;
  computeMs = 0;
  /** What is to be delivered to it, and since when the first of that has waited for the isolate. */
  inbox: Entry[] = [];
  readySince = 0;
  /** It has a call in the round that is under way. */
  isInRound = false;
  /** It has not reported yet. */
  isStarting = true;
  isFirstInIsolate = false;
  /** When its first timer is due. */
  wakeAt = Number.POSITIVE_INFINITY;
  /** Fires at `alarmAt`, which may be earlier than anything that the run now waits for. */
  alarm: NodeJS.Timeout | undefined;
  alarmAt = Number.POSITIVE_INFINITY;
  decoders: Map<number, TextDecoder> | undefined;
  isCancelled = false;
  #start: [header: string, fields: string, data: Uint8Array] | undefined;

  constructor(id: number, runner: Runner, careful: boolean, start: [string, string, Uint8Array]) {
    this.id = id;
    this.runner = runner;
    this.careful = careful;
    this.#start = start;
  }

  startEntry(op: number, time: number): Entry {
    const [header, fields, data] = this.#start as [string, string, Buffer];
    return [op, this.id, time, header, fields, data.length > SHORT ? ownBytes(data) : data.toString("latin1")];
  }

  /** Lets go of the payload, once the run can no longer be dropped and started again here. */
  commit(): void {
    this.#start = undefined;
  }
}
