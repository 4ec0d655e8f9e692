import { Packr } from "msgpackr";
import type { EmittedEvent, EventOrigin } from "../model/event.ts";
import type { Execution, Outcome, Plan, Task } from "../model/execution.ts";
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

// The executions of an entry mostly share one plan, so each plan is written once and named by its position.
type Packed = Omit<JournalEntry, "executions"> & {
  plans: Plan[];
  executions: (Omit<FinishedExecution, "execution"> & { execution: Omit<Execution, "plan"> & { plan: number } })[];
};

export function encodeEntry({ format, executions, events }: JournalEntry): Buffer {
  const plans = [...new Set(executions.map(({ execution }) => execution.plan))];
  const packed = executions.map((each) => ({
    ...each,
    execution: { ...each.execution, plan: plans.indexOf(each.execution.plan) },
  }));
  return packr.pack({ format, plans, executions: packed, events } satisfies Packed);
}

export function decodeEntry(data: Buffer): JournalEntry {
  const { plans, ...entry }: Packed = packr.unpack(data);
  for (const { execution } of entry.executions ?? []) Object.assign(execution, { plan: plans[execution.plan] });
  return entry as unknown as JournalEntry;
}
