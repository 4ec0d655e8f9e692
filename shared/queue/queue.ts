import type { Execution, ExecutionStatus, Outcome, Plan, Task } from "../model/execution.ts";
import type { Payload } from "../model/payload.ts";
import type { Problem } from "../model/problem.ts";
import type { Intake } from "./intake.ts";
import type { Lines } from "./lines.ts";
import type { Outcomes } from "./outcomes.ts";
import type { Pressure } from "./pressure.ts";
import type { Reader } from "./reader.ts";

export interface Submission
  extends Pick<Execution, "key" | "caller" | "source" | "parentId" | "replayOf" | "depth" | "trace"> {
  /** From `planOf` in plan.ts. Submissions with the same plan object travel together. */
  plan: Plan;
  payload: Payload;
  /**
   * While `ttlMs` lasts, another submission to the same trigger with this `key` starts nothing and gives the first
   * execution. If their fingerprints differ it is refused with 422.
   */
  dedupe?: { key: string; ttlMs: number; fingerprint?: string };
  /** The submitter will wait for the outcome, so workers send it here. */
  awaited?: boolean;
  /** The submitter needs no receipt for `HEAD_START_MS`, so the work may begin first. */
  headStart?: boolean;
}

export interface Receipt {
  id: string;
  duplicate: boolean;
  /** Present if it has ended already. */
  outcome?: Outcome;
}

/** An execution that has not ended. */
export interface OpenExecution extends Outcome<Task> {
  payload: Payload;
}

export interface OpenFilter {
  /** Absent means every project. */
  projects?: string[];
  process?: string;
  /** A trigger's name. */
  trigger?: string;
  status?: Extract<ExecutionStatus, "queued" | "running">;
  parent?: string;
  key?: string;
  from?: number;
  to?: number;
}

export interface Backlog {
  project: string;
  trigger: Plan["trigger"];
  count: number;
  oldestAt: number;
}

/** The parts that only a worker uses. */
export interface WorkerSide {
  lines: Lines;
  intake: Intake;
  reader: Reader;
  pressure: Pressure;
  outcomes: Outcomes;
}

export interface Queue {
  /**
   * Resolves once the execution is safe on disk. Rejects with a `Problem`: 413 past `maxBody`, 429 or 503 with
   * `retryAfter` when a bound is reached or Redis is away, and 503 with `executionId` when it may have been accepted.
   */
  submit(submission: Submission): Promise<Receipt>;
  /** The outcome so far, after waiting up to `waitMs` for the end. Undefined if there is no such execution. */
  outcome(id: string, waitMs?: number): Promise<Outcome | undefined>;
  /** Undefined once the execution has ended: history has it then. */
  read(id: string): Promise<OpenExecution | undefined>;
  /** Executions that have not ended, by descending id. `total` ignores `before`. */
  list(filter: OpenFilter, page: { limit: number; before?: string }): Promise<{ items: Outcome[]; total: number }>;
  /** One for each trigger that has unfinished executions. */
  backlogs(): Promise<Backlog[]>;
  /** Also cancels their children. Gives the number that had not ended yet. */
  cancel(ids: string[]): Promise<number>;
  /** Counts work that was turned away before it reached `submit`. */
  countRefusal(problem: Problem): void;
  working: WorkerSide;
  close(): Promise<void>;
}
