import type { Identity } from "./release.ts";

/** The `type` of the edges that the platform adds for what a process read and wrote. Logic cannot emit it. */
export const AUTOMATIC_EVENT_TYPE = "automatic";

/** An event as it leaves a task. */
export interface EmittedEvent {
  label: string;
  source: string;
  target: string;
  meta: string;
  type: string;
  /** Counts from 0 within one `emit`. */
  sequence: number;
  timestamp: number;
  logic: Identity;
}

/** The task that some events came from. */
export interface EventOrigin {
  project: string;
  executionId: string;
  taskId: string;
  process: Identity;
}
