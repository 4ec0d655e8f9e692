// What is known of an unfinished execution is the list of notes that its workers have committed. Folding them gives its
// progress, so a worker that takes over knows exactly what was done and what remains.
//
// A task is waiting, or has an outcome, which never changes. Each attempt either gives it that outcome or sets the time
// of the next. An attempt that was cut off by a lost worker leaves no note, and so is not counted.

import type { FinishedExecution } from "../journal/record.ts";
import type { Attempt, Plan, Task, TaskResult } from "../model/execution.ts";
import { maskCredentials } from "../model/payload.ts";
import type { Entry } from "./entry.ts";

export type Note =
  | { type: "attempt"; task: number; attempt: Attempt; result?: TaskResult; retryAt?: number }
  /** A digest of each event that went to the journal. */
  | { type: "events"; task: number; digests: string[] }
  /** A digest of the call that started each child, with the child's id. */
  | { type: "children"; task: number; children: [digest: string, id: string][] }
  | { type: "cancel" };

export const CANCEL_NOTE: Note = { type: "cancel" };

export interface TaskProgress {
  attempts: Attempt[];
  /** Present once the task has ended. */
  outcome?: Task;
  notBefore: number;
  /** How many events with each digest are in the journal. */
  events?: Map<string, number>;
  /** The children that each kind of call has started, in order. */
  children?: Map<string, string[]>;
}

export interface Progress {
  tasks: TaskProgress[];
  cancelled: boolean;
}

export function applyNote(progress: Progress, note: Note): void {
  if (note.type === "cancel") {
    progress.cancelled = true;
    return;
  }
  const task = progress.tasks[note.task] as TaskProgress;
  if (note.type === "attempt") {
    const { attempt, result, retryAt } = note;
    task.attempts.push(attempt);
    if (retryAt !== undefined) task.notBefore = retryAt;
    else task.outcome = { status: attempt.status, result, error: attempt.error, attempts: task.attempts };
  } else if (note.type === "events") {
    task.events ??= new Map();
    for (const digest of note.digests) task.events.set(digest, (task.events.get(digest) ?? 0) + 1);
  } else {
    task.children ??= new Map();
    for (const [digest, id] of note.children) {
      const ids = task.children.get(digest);
      if (ids) ids.push(id);
      else task.children.set(digest, [id]);
    }
  }
}

export function progressOf(plan: Plan, notes: Note[] = []): Progress {
  const progress: Progress = { tasks: plan.tasks.map(() => ({ attempts: [], notBefore: 0 })), cancelled: false };
  for (const note of notes) applyNote(progress, note);
  return progress;
}

/** The positions of the tasks whose turn it is, whether they are due yet or not. With none, the execution can end. */
export function tasksInTurn(plan: Plan, { tasks, cancelled }: Progress): number[] {
  const positions: number[] = [];
  if (cancelled) return positions;
  for (let position = 0; position < tasks.length; position++) {
    if (tasks[position]?.outcome) continue;
    positions.push(position);
    if (!plan.parallel) break;
  }
  return positions;
}

export function childrenOf({ tasks }: Progress): string[] {
  return tasks.flatMap(({ children }) => [...(children?.values() ?? [])].flat());
}

/** The execution's record for history. A task that has no outcome by now was cancelled. */
export function finish({ execution, payload }: Entry, progress: Progress): FinishedExecution {
  const tasks = progress.tasks.map(({ outcome, attempts }): Task => outcome ?? { status: "cancelled", attempts });
  const failed = tasks.some(({ status }) => status !== "success");
  const cancelled = failed && tasks.some(({ status }) => status === "cancelled");
  return {
    execution,
    status: cancelled ? "cancelled" : failed ? "error" : "success",
    completedAt: Math.max(Date.now(), execution.createdAt),
    tasks,
    payload: maskCredentials(payload),
  };
}

/** The record of an execution whose unfinished tasks cannot be run, for the reason given. */
export function fail(entry: Entry, progress: Progress, outcome: Pick<Task, "status" | "error">): FinishedExecution {
  for (const task of progress.tasks) task.outcome ??= { ...outcome, attempts: task.attempts };
  return finish(entry, progress);
}
