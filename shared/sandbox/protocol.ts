import type { Bundle, DataProcess } from "../model/release.ts";
import type { IsolateSettings } from "../sdk/wall.ts";

// What the worker and a sandbox process say to each other. A run is one try at a task; its number is never used again.

export const ORDER = { setUp: 0, define: 1, forget: 2, start: 3, answer: 4, cancel: 5, ping: 6 } as const;

/** The code that runs inside isolates. */
export interface RuntimeCode {
  ses: string;
  runtime: string;
  modules: Record<string, string>;
}

export interface SetUp extends Pick<IsolateSettings, "limits" | "limitNames"> {
  code: RuntimeCode;
  /** Each record is written to the pipe before logic goes on, so that an abort loses none. */
  writeThrough: boolean;
  /** Keep an isolate ready for the next data process. */
  keepSpare: boolean;
}

export interface Definition {
  key: number;
  project: string;
  process: DataProcess;
  bundles: Bundle[];
}

export type Order =
  | [typeof ORDER.setUp, SetUp]
  | [typeof ORDER.define, Definition]
  | [typeof ORDER.forget, key: number]
  | [typeof ORDER.start, run: number, key: number, careful: boolean, header: string, fields: string, data: Uint8Array]
  | [typeof ORDER.answer, run: number, call: number, ok: boolean, json: string, bytes: Uint8Array | undefined]
  | [typeof ORDER.cancel, run: number]
  | [typeof ORDER.ping];

export const NOTICE = {
  status: 0,
  computing: 1,
  records: 2,
  report: 3,
  stopped: 4,
  unloadable: 5,
  spoiled: 6,
} as const;

/**
 * Why a run ended before its chain did. `memory`: it passed the limit with the isolate to itself. `suspect`: it was
 * computing when memory that it shared ran out. `lost`: its isolate ended for another task's sake.
 */
export type StopCause = "timeout" | "cancelled" | "memory" | "suspect" | "lost";

export type Notice =
  | [typeof NOTICE.status, isolates: number, residentBytes: number]
  /** Sent before logic runs on a thread of its own, so that the worker knows who may have caused an abort. */
  | [typeof NOTICE.computing, run: number]
  | [typeof NOTICE.records, run: number, records: string]
  | [typeof NOTICE.report, run: number, text: string, elapsedMs: number, computeMs: number, bytes?: Uint8Array[]]
  | [typeof NOTICE.stopped, run: number, cause: StopCause, elapsedMs: number, computeMs: number]
  | [typeof NOTICE.unloadable, run: number, message: string]
  /** The process holds a thread or memory that it cannot get back. It should get no more tasks. */
  | [typeof NOTICE.spoiled];
