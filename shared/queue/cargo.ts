// A job's executions are kept beside it, since BullMQ's own data is text and is sent back whenever the job is taken.
// They are in two parts, so that a poll need not read payloads.

import { pack, unpack } from "msgpackr";
import type { Execution, Plan } from "../model/execution.ts";
import type { Payload } from "../model/payload.ts";
import type { Entry } from "./entry.ts";

type Head = Omit<Entry, "payload">;

/** The entries share one plan, which is written once. */
export function encodeHeads(entries: Entry[]): string {
  const rows = entries.map(({ execution, replyTo }) => [{ ...execution, plan: undefined }, replyTo ?? null]);
  return JSON.stringify([entries[0]?.execution.plan, rows]);
}

export function decodeHeads(stored: Buffer): Head[] {
  const [plan, rows] = JSON.parse(stored.toString()) as [Plan, [Execution, string | null][]];
  return rows.map(([execution, replyTo]) => ({ execution: { ...execution, plan }, replyTo: replyTo ?? undefined }));
}

export function encodePayloads(entries: Entry[]): Buffer {
  return pack(entries.map(({ payload: { kind, fields, data } }) => [kind, fields, data]));
}

export function decodePayloads(stored: Buffer): Payload[] {
  const rows: [Payload["kind"], string, Buffer][] = unpack(stored);
  return rows.map(([kind, fields, data]) => ({ kind, fields, data }));
}
