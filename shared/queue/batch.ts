import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Entry } from "./entry.ts";
import { HEAD_START_MS, type HeadStart } from "./head-start.ts";
import { uniqueName } from "./jobs.ts";
import { type Apply, holding } from "./ledger.ts";
import type { Line } from "./lines.ts";
import type { Progress } from "./progress.ts";
import { changeOf, type Step, weigh } from "./step.ts";

const RETRY_MS = 100;
const COMMIT_BYTES = 8 * 1024 * 1024;
const IS_OPEN = Promise.resolve(true);

interface Commit {
  steps: Step[];
  bytes: number;
  done: PromiseWithResolvers<boolean>;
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
  readonly #headStart: HeadStart | undefined;
  readonly #timer: NodeJS.Timeout | undefined;
  #opened: Promise<boolean> | undefined;
  #remaining: number;
  #writing = false;

  constructor(
    job: Pick<Batch, "line" | "id" | "executions" | "losses" | "isNew" | "token" | "turn">,
    apply: Apply,
    log: Logger,
    headStart?: HeadStart,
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
    this.#headStart = headStart;
    if (headStart) this.#timer = setTimeout(() => this.open(), HEAD_START_MS);
    else this.#opened = IS_OPEN;
  }

  /** Resolves to true once Redis has the job. Nothing that its executions do may be seen outside before that. */
  open(): Promise<boolean> {
    clearTimeout(this.#timer);
    this.#opened ??= (this.#headStart as HeadStart).open(this.token).then((isOpen) => {
      if (!isOpen) this.lose();
      return isOpen;
    });
    return this.#opened;
  }

  /**
   * Records steps in the order given, together with all others of the same turn of the event loop. Waits out a lost
   * Redis. Resolves to false if the batch was lost, and the step with it.
   */
  commit(step: Step): Promise<boolean> {
    if (this.isLost) return Promise.resolve(false);
    if (!this.#opened && typeof step.leaves === "object") return this.#endEarly(step);
    void this.open();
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

  #endEarly(step: Step): Promise<boolean> {
    const ended = (this.#headStart as HeadStart).end(step);
    if (--this.#remaining > 0) return ended;
    clearTimeout(this.#timer);
    void ended.then(() => this.#close());
    return ended;
  }

  async #flush(): Promise<void> {
    await this.#opened;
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
    const held = holding(this);
    const change = { ...changeOf(steps), held };
    for (const { entry, notes = [], leaves } of steps) {
      if (typeof leaves !== "object") held.ids.add(entry.execution.id);
      for (const note of notes) held.notes.push([entry.execution.id, note]);
      if (leaves !== undefined) this.#remaining--;
      if (typeof leaves === "number") change.jobs.push({ line, id: uniqueName(), entries: [entry], delayMs: leaves });
    }
    held.completes = this.#remaining === 0;

    for (let failures = 0; !this.isLost; failures++) {
      try {
        held.turn = this.turn;
        const { stale } = await this.#apply(line.shard, change);
        // This worker may have taken the job again meanwhile, after its lock lapsed.
        if (!stale || held.turn === this.turn) return !stale;
      } catch (error) {
        if (failures === 0) this.#log.warn({ cause: (error as Error).message }, "Could not record work; still trying");
        await sleep(RETRY_MS);
      }
    }
    return false;
  }
}
