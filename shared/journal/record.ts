import { Packr } from "msgpackr";
import type { EmittedEvent, EventOrigin } from "../model/event.ts";
import type { Outcome, Task } from "../model/execution.ts";
import type { Payload } from "../model/payload.ts";

/** An execution that has ended. Credentials in its payload's headers are already masked. */
export interface FinishedExecution extends Outcome<Task> {
  completedAt: number;
  payload: Payload;
}

export interface TaskEvents extends EventOrigin {
  events: EmittedEvent[];
}

/**
 * One entry of a shard's journal stream, whose only field, `data`, holds it. Each execution and each event is in exactly
 * one entry. Whoever appends adds the length of `data` to `bytes` in the journal's state; whoever trims subtracts it.
 */
export interface JournalEntry {
  format: 1;
  executions: FinishedExecution[];
  events: TaskEvents[];
}

const packr = new Packr({ useRecords: true });

export const encodeEntry = (entry: JournalEntry): Buffer => packr.pack(entry);
export const decodeEntry = (data: Buffer): JournalEntry => packr.unpack(data);
