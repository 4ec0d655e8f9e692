// A reply is made from an outcome alone, so a poll gives exactly what the sync call gave, however much later.

import type { Outcome, Plan, TaskOutcome } from "./execution.ts";
import { taskIdOf } from "./ids.ts";

/** The JSON text of `data`: the one task's result, or an object with a key for each task. */
export function dataOf({ execution: { plan }, tasks }: Outcome): string {
  if (tasks.length === 1) return tasks[0]?.result?.json ?? "null";
  return `{${tasks.map(({ result }, index) => `${JSON.stringify(plan.tasks[index]?.as)}:${result?.json ?? "null"}`)}}`;
}

function statusCodeOfTask({ status, result }: TaskOutcome, { strictStatus }: Plan): number {
  if (!result) return status === "timeout" ? 504 : 500;
  return result.statusCode ?? (strictStatus && status !== "success" ? 500 : 200);
}

export function statusCodeOf({ execution, completedAt, tasks }: Outcome): number {
  if (completedAt === undefined) return 202;
  return tasks.reduce((largest, task) => Math.max(largest, statusCodeOfTask(task, execution.plan)), 0);
}

export function errorsOf({ execution, tasks }: Outcome): { taskId: string; message: string }[] {
  return tasks.flatMap(({ status, error }, position) =>
    status === "success" ? [] : [{ taskId: taskIdOf(execution.id, position), message: error?.message ?? status }],
  );
}

// Replies come in bursts that share their milliseconds, and formatting a date costs as much as the rest of a reply.
const recentTimes = new Map<number, string>();

function isoTime(time: number): string {
  let text = recentTimes.get(time);
  if (text) return text;
  if (recentTimes.size > 256) recentTimes.clear();
  text = new Date(time).toISOString();
  recentTimes.set(time, text);
  return text;
}

/** The JSON text of the envelope. It has no `data` until the execution has ended. */
export function envelopeOf(outcome: Outcome): string {
  const { execution, status, completedAt } = outcome;
  const { type, id } = execution.plan.trigger;
  const head =
    `{"_status":${statusCodeOf(outcome)},"_metadata":{"executionId":"${execution.id}","triggerType":"${type}",` +
    `"triggerId":"${id}","creationTimestamp":"${isoTime(execution.createdAt)}"`;
  if (completedAt === undefined) return `${head},"status":"${status}"}}`;
  const errors = status === "error" ? `,"errors":${JSON.stringify(errorsOf(outcome))}` : "";
  return `${head},"completionTimestamp":"${isoTime(completedAt)}","status":"${status}"${errors}},"data":${dataOf(outcome)}}`;
}
