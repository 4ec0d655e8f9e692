import { randomBytes } from "node:crypto";
import type { Entry } from "./entry.ts";
import type { NewJob } from "./ledger.ts";
import { batchSizeOf, type Line } from "./lines.ts";

const BATCH_BYTES = 1024 * 1024;

const origin = randomBytes(9).toString("base64url");
let counter = 0;

/** Unique among all processes: a job's id, a lock's token or a commit's step. */
export function uniqueName(): string {
  return `${origin}.${(counter++).toString(36)}`;
}

/** Packs new executions of one plan into jobs, in order. */
export function packJobs(line: Line, entries: Entry[], delayMs: number): NewJob[] {
  const size = batchSizeOf(line, entries.length);
  const jobs: NewJob[] = [];
  let job: NewJob | undefined;
  let bytes = 0;
  for (const entry of entries) {
    bytes += entry.payload.data.length;
    if (!job || job.entries.length >= size || bytes > BATCH_BYTES) {
      job = { line, id: uniqueName(), entries: [], delayMs };
      jobs.push(job);
      bytes = entry.payload.data.length;
    }
    job.entries.push(entry);
  }
  return jobs;
}
