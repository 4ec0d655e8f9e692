import type { Logger } from "pino";
import type { Attempt, CallRecord, Execution } from "../model/execution.ts";
import type { Queue } from "../queue/queue.ts";
import type { Settings } from "../service/settings.ts";

/** W3C Trace Context, as a request or message carries it. */
export type TraceHeaders = Record<string, string>;

export interface CallSpan {
  headers: TraceHeaders;
  end(record: CallRecord): void;
}

export interface AttemptSpan {
  /** For the executions that the task starts. */
  headers: TraceHeaders;
  /** `logic` is the caller's position in the chain, and `type` the agent's. */
  startCall(logic: number, type: string): CallSpan;
  end(attempt: Attempt): void;
}

export interface Tracing {
  /** Gives each execution a `trace` that goes on from its request's or message's. */
  traceSubmit(submit: Queue["submit"]): Queue["submit"];
  /** `attempt` counts from 1. */
  startAttempt(execution: Execution, position: number, attempt: number): AttemptSpan;
  /** Sends the spans that are left. */
  close(): Promise<void>;
}

/** With no endpoint there is no tracing, and nothing of OpenTelemetry is loaded. */
export async function openTracing(settings: Settings, log: Logger): Promise<Tracing | undefined> {
  if (!settings.tracesUrl) return undefined;
  const [{ openExport }, { createSpans }] = await Promise.all([import("./trace-export.ts"), import("./spans.ts")]);
  const exporting = openExport({ url: settings.tracesUrl, ratio: settings.traceRatio, log });
  return { ...createSpans(exporting), close: exporting.close };
}
