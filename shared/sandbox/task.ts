import type { EmittedEvent } from "../model/event.ts";
import type { Attempt, Plan, TaskResult } from "../model/execution.ts";
import type { Payload } from "../model/payload.ts";
import type { DataProcess } from "../model/release.ts";

/** Only text and bytes cross the isolate's wall. */
export interface Message {
  json: string;
  bytes?: Uint8Array;
}

/** A call from logic to an agent outside the isolate. */
export interface HostCall extends Message {
  /** The position in the chain of the logic that calls; the aggregator is last. */
  logic: number;
  /** Such as `http` and `fetch`. */
  agent: string;
  method: string;
}

/** The world outside, for one run of a task. */
export interface TaskHost {
  /** Gets every event in order, before any later call and before the run ends, however it ends. */
  emit(events: EmittedEvent[]): void;
  /** A rejection is thrown in logic with the same `name`, `message` and plain properties, such as `code`. */
  call(call: HostCall): Promise<Message>;
}

export interface AttemptRequest {
  process: DataProcess;
  plan: Plan;
  executionId: string;
  taskId: string;
  /** Counts from 1. */
  attempt: number;
  payload: Payload;
  /** Called as a run begins, and again if the task must start over because its isolate was lost. */
  connect(): TaskHost;
  /** Called once, if the task stops computing to wait for a timer or a call. */
  onWait(): void;
}

export interface AttemptOutcome {
  attempt: Attempt;
  result?: TaskResult;
  /** The thrown error's own `retryable` and `retryAfterMs`. */
  retryable?: boolean;
  retryAfterMs?: number;
  /** Time spent inside the isolate, without waiting. */
  computeMs: number;
}

export interface RunningAttempt {
  /** Never rejects. */
  outcome: Promise<AttemptOutcome>;
  /** Ends the attempt promptly as `cancelled`, even in a loop. */
  cancel(): void;
}
