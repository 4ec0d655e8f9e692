import type { FinishedExecution, TaskEvents } from "../journal/record.ts";
import type { Entry } from "./entry.ts";
import type { Change, NewJob } from "./ledger.ts";
import type { Note } from "./progress.ts";

/** One step of one execution. All of it is recorded, or none. */
export interface Step {
  entry: Entry;
  notes?: Note[];
  events?: TaskEvents;
  /** Executions that this step starts. */
  jobs?: NewJob[];
  /** Executions that it would have started, had a limit not been reached. */
  refused?: FinishedExecution[];
  /** The execution leaves the batch: it has ended, or goes on alone after this many milliseconds. */
  leaves?: FinishedExecution | number;
}

/** About how many bytes it takes to record the step. */
export function weigh({ entry, events, jobs = [], leaves }: Step): number {
  let bytes = 0;
  // Opening an execution costs Redis about as much time as writing 4 KB.
  for (const { entries } of jobs)
    for (const { payload } of entries) bytes += payload.data.length + payload.fields.length + 4096;
  for (const { meta } of events?.events ?? []) bytes += meta.length + 200;
  if (typeof leaves !== "object") return bytes;
  for (const { result } of leaves.tasks) bytes += result?.json.length ?? 0;
  return bytes + entry.payload.data.length;
}

/** What the steps add to the queue and the journal. */
export function changeOf(steps: Step[]): Required<Omit<Change, "held">> {
  const change: ReturnType<typeof changeOf> = { jobs: [], events: [], endings: [], refused: [] };
  for (const { entry, events, jobs, refused, leaves } of steps) {
    if (jobs) for (const job of jobs) change.jobs.push(job);
    if (refused) for (const record of refused) change.refused.push(record);
    if (events) change.events.push(events);
    if (typeof leaves === "object") change.endings.push({ entry, record: leaves });
  }
  return change;
}
