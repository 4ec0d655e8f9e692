import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { FinishedExecution, TaskEvents } from "../journal/record.ts";
import type { Entry } from "./entry.ts";
import { uniqueName } from "./jobs.ts";
import { type Apply, changeOf, type NewJob } from "./ledger.ts";
import type { Line } from "./lines.ts";
import type { Note, Progress } from "./progress.ts";

const RETRY_MS = 100;
const COMMIT_BYTES = 8 * 1024 * 1024;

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

interface Commit {
  steps: Step[];
  bytes: number;
  done: PromiseWithResolvers<boolean>;
}

function weigh({ entry, events, jobs = [], leaves }: Step): number {
  let bytes = 0;
  // Opening an execution costs Redis about as much time as writing 4 KB.
  for (const { entries } of jobs)
    for (const { payload } of entries) bytes += payload.data.length + payload.fields.length + 4096;
  for (const { meta } of events?.events ?? []) bytes += meta.length + 200;
  if (typeof leaves !== "object") return bytes;
  for (const { result } of leaves.tasks) bytes += result?.json.length ?? 0;
  return bytes + entry.payload.data.length;
}

/** A BullMQ job that this worker has taken, with the executions that it still carries. */
export class Batch {
  readonly line: Line;
  readonly id: string;
  readonly executions: { entry: Entry; progress: Progress }[];
  /** How often a worker was lost while it held this job. */
  readonly losses: number;
  /** It was not delayed, and no worker has had it before. */
  readonly isNew: boolean;
  isLost = false;
  token: string;
  turn: number;
  /** Called if another worker takes the job over. Nothing can be committed after that. */
  onLost: () => void = () => {};
  /** Settles when nothing is left in the batch, or it is lost. */
  readonly closed: Promise<void>;

  readonly #apply: Apply;
  readonly #log: Logger;
  readonly #close: () => void;
  readonly #commits: Commit[] = [];
  #remaining: number;
  #writing = false;

  constructor(
    job: Pick<Batch, "line" | "id" | "executions" | "losses" | "isNew" | "token" | "turn">,
    apply: Apply,
    log: Logger,
  ) {
    this.line = job.line;
    this.id = job.id;
    this.executions = job.executions;
    this.losses = job.losses;
    this.isNew = job.isNew;
    this.token = job.token;
    this.turn = job.turn;
    this.#apply = apply;
    this.#log = log;
    this.#remaining = job.executions.length;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.closed = promise;
    this.#close = resolve;
  }

  /**
   * Records steps in the order given, together with all others of the same turn of the event loop. Waits out a lost
   * Redis. Resolves to false if the batch was lost, and the step with it.
   */
  commit(step: Step): Promise<boolean> {
    if (this.isLost) return Promise.resolve(false);
    let commit = this.#commits.at(-1);
    if (!commit || commit.bytes > COMMIT_BYTES) {
      commit = { steps: [], bytes: 0, done: Promise.withResolvers() };
      this.#commits.push(commit);
    }
    commit.steps.push(step);
    commit.bytes += weigh(step);
    if (!this.#writing) setImmediate(() => this.#flush());
    this.#writing = true;
    return commit.done.promise;
  }

  lose(): void {
    if (this.isLost) return;
    this.isLost = true;
    for (const { done } of this.#commits.splice(0)) done.resolve(false);
    this.onLost();
    this.#close();
  }

  async #flush(): Promise<void> {
    for (let commit = this.#commits.shift(); commit; commit = this.#commits.shift()) {
      const applied = await this.#write(commit.steps);
      commit.done.resolve(applied);
      if (!applied) this.lose();
    }
    this.#writing = false;
    if (this.#remaining === 0) this.#close();
  }

  async #write(steps: Step[]): Promise<boolean> {
    const { line } = this;
    const jobs: NewJob[] = [];
    const change = changeOf(this);
    for (const { entry, notes = [], events, jobs: started = [], refused = [], leaves } of steps) {
      if (typeof leaves !== "object") change.ids.add(entry.execution.id);
      for (const note of notes) change.notes.push([entry.execution.id, note]);
      for (const job of started) jobs.push(job);
      for (const record of refused) change.refused.push(record);
      if (events) change.events.push(events);
      if (leaves === undefined) continue;
      this.#remaining--;
      if (typeof leaves === "object") change.endings.push({ entry, record: leaves });
      else jobs.push({ line, id: uniqueName(), entries: [entry], delayMs: leaves });
    }
    change.completes = this.#remaining === 0;

    for (let failures = 0; !this.isLost; failures++) {
      try {
        change.turn = this.turn;
        const { stale } = await this.#apply(line.shard, jobs, change);
        // This worker may have taken the job again meanwhile, after its lock lapsed.
        if (!stale || change.turn === this.turn) return !stale;
      } catch (error) {
        if (failures === 0) this.#log.warn({ cause: (error as Error).message }, "Could not record work; still trying");
        await sleep(RETRY_MS);
      }
    }
    return false;
  }
}
