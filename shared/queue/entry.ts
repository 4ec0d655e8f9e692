import type { Execution } from "../model/execution.ts";
import { createExecutionId } from "../model/ids.ts";
import type { Payload } from "../model/payload.ts";
import type { Submission } from "./queue.ts";

/** An execution as the queue keeps it until it ends. */
export interface Entry {
  execution: Execution;
  payload: Payload;
  /** The process that waits for its outcome. */
  replyTo?: string;
}

export function createEntry(submission: Submission, shard: number, instanceId: string): Entry {
  const { plan, payload, key, caller, source, parentId, replayOf, depth, awaited } = submission;
  const createdAt = Date.now();
  const execution: Execution = { id: createExecutionId(createdAt, shard), plan, createdAt };
  if (key !== undefined) execution.key = key;
  if (caller) execution.caller = caller;
  if (source) execution.source = source;
  if (parentId) execution.parentId = parentId;
  if (replayOf) execution.replayOf = replayOf;
  if (depth) execution.depth = depth;
  if (submission.trace) execution.trace = submission.trace;
  return { execution, payload, replyTo: awaited ? instanceId : undefined };
}
