import type { LogLine } from "../model/execution.ts";
import type { Limits } from "../model/limits.ts";
import type { Payload } from "../model/payload.ts";
import type { Bundle, DataProcess } from "../model/release.ts";

// What crosses between an isolate and the process that holds it: numbers, text and bytes.

export type TaskLimits = Pick<Limits, "maxResult" | "maxLogs" | "maxEvents" | "maxEventMeta">;

export interface IsolateSettings {
  process: DataProcess;
  styles: Bundle["style"][];
  limits: TaskLimits;
  /** For each limit, words such as `16 MB (LOGICRAIL_MAX_RESULT)`. */
  limitNames: Record<keyof TaskLimits, string>;
}

/** It travels as JSON. */
export interface TaskHeader {
  executionId: string;
  taskId: string;
  attempt: number;
  payloadKind: Payload["kind"];
  triggerId: string;
  triggerName: string;
}

/**
 * What a call into the isolate does for its one task. Logic's code runs only in the microtasks after a call, and only
 * when those have all run is it known whether the logic has ended, so a further call always follows to ask.
 */
export const OP = {
  /** Begins a task whose records leave as they are made. */
  start: 0,
  /** Begins a task whose records stay inside until it reports, so that it can be dropped without a trace. */
  startQuietly: 1,
  /** Gives a report, or undefined if there is more code to run. */
  report: 2,
  /** The same, and goes on to run that code. */
  proceed: 3,
  answer: 4,
  refuse: 5,
  wake: 6,
  /** Tells the task of a rejection that it did not handle. */
  fail: 7,
  /** Forgets the task, and gives its last records. */
  drop: 8,
  /** Turns an isolate that has no task to another data process that it has loaded. */
  serve: 9,
  /** Runs the code that `report` said there is. */
  next: 10,
} as const;

/**
 * Calls that resume tasks are queued in rounds, and reports are asked for after the last. Once a round has lasted this
 * long, its further calls do nothing and give `SKIPPED`, so a slow task holds up no more than its own call must.
 */
export const ROUND_MS = 20;
export const SKIPPED = "skipped";

/**
 * A report is text: the time of the task's next timer, or `DONE`; a line break; its records; and, if it has a result,
 * a line break and the result's JSON. It comes in an array, followed by their bytes, if any of its calls has some.
 */
export type Report = string | [string, ...Uint8Array[]];
export const DONE = "done";

export const RECORD = { log: 0, events: 1, logicEnded: 2, call: 3, error: 4, result: 5 } as const;

export type EventFields = [label: string, source: string, target: string, meta: string, type: string];

/** Records travel as JSON, each after a comma. They are about the first logic that has not ended. */
export type TaskRecord =
  | [typeof RECORD.log, level: LogLine["level"], timestamp: number, message: string, json: boolean]
  | [typeof RECORD.events, timestamp: number, events: EventFields[]]
  | [typeof RECORD.logicEnded, status: "success" | "error" | "handled" | "skipped" | "crashed", durationMs: number]
  | [typeof RECORD.call, id: number, agent: string, method: string, json: string, hasBytes: boolean]
  | [
      typeof RECORD.error,
      name: string,
      message: string,
      stack: string,
      retryable: boolean | null,
      afterMs: number | null,
    ]
  | [typeof RECORD.result, binary: boolean, statusCode: number | null, headers: [string, string][]];

/** A place in a logic's bundle. The script of the logic at position 2 is named `logic:2`. */
export type Frame = [logic: number, line: number, column: number, name: string];
export const LOGIC_SCRIPT = "logic:";

/** The host's own implementations, which the isolate calls and waits for. */
export interface HostFunctions {
  source(module: string): string;
  stack(frames: string): string;
  encode(text: string): Uint8Array;
  encodingOf(label: string): string;
  /** `options` is JSON. With `stream`, the decoder is kept under that number until a call that is not `more`. */
  decode(bytes: Uint8Array, options: string, stream?: number, more?: boolean): string;
  toBase64(bytes: Uint8Array): string;
  atob(text: string): string;
  btoa(text: string): string;
  /** The JSON of the URL's parts, after setting one of them if `part` is given. */
  url(input: string, base?: string, part?: string, value?: string): string;
  parseQuery(query: string): string;
  formatQuery(pairs: string): string;
  randomUUID(): string;
  randomBytes(count: number): Uint8Array;
  digest(hash: string, data: Uint8Array, hmacKey?: Uint8Array): Uint8Array;
}
