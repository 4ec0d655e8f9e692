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
  return { execution, payload, replyTo: awaited ? instanceId : undefined };
}

export function encodeHead({ execution, replyTo }: Entry): string {
  return JSON.stringify({ execution, replyTo });
}

export function decodeHead(head: Buffer | string): Omit<Entry, "payload"> {
  return JSON.parse(head.toString());
}

/** Three lines: the kind, the fields, and the bytes. JSON text holds no line break. */
export function encodePayload({ kind, fields, data }: Payload): Buffer {
  return Buffer.concat([Buffer.from(`${kind}\n${fields}\n`), data]);
}

export function storedSizeOf({ kind, fields, data }: Payload): number {
  return kind.length + Buffer.byteLength(fields) + data.length + 2;
}

export function decodePayload(stored: Buffer): Payload {
  const kindEnd = stored.indexOf(0x0a);
  const fieldsEnd = stored.indexOf(0x0a, kindEnd + 1);
  return {
    kind: stored.toString("utf8", 0, kindEnd) as Payload["kind"],
    fields: stored.toString("utf8", kindEnd + 1, fieldsEnd),
    data: stored.subarray(fieldsEnd + 1),
  };
}
