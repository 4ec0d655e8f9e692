import { setTimeout as sleep } from "node:timers/promises";
import { notePace } from "../../shared/queue/lines.ts";
import { applyNote, type Note, type TaskProgress } from "../../shared/queue/progress.ts";
import type { Step } from "../../shared/queue/step.ts";
import type { RunningAttempt } from "../../shared/sandbox/task.ts";
import type { HeldTask } from "./parts.ts";
import type { Applicant } from "./permits.ts";
import { react } from "./reactions.ts";
import { retryDelay } from "./retry.ts";
import { Host } from "./task-host.ts";

const RESUME_POLL_MS = 25;

/** One attempt of a task, from asking for its permit to the step that records it. */
export class AttemptRun {
  /** Present if its data process has a `concurrency`. */
  readonly applicant: Applicant | undefined;
  readonly #task: HeldTask;
  #running: RunningAttempt | undefined;
  #host: Host | undefined;
  #waits = 0;
  #over = false;

  constructor(task: HeldTask) {
    const { process, held, position } = task;
    this.#task = task;
    this.applicant = process.concurrency
      ? { processId: process.id, limit: process.concurrency, executionId: held.entry.execution.id, position }
      : undefined;
  }

  cancel(): void {
    this.#over = true;
    this.#running?.cancel();
  }

  /** Undefined if it never began, for want of a permit or because it was cancelled first. */
  async run(): Promise<Step | undefined> {
    const { held, position, id: taskId, process } = this.#task;
    const { worker, entry, progress, batch } = held;
    const { applicant } = this;
    if (applicant && !((await batch.open()) && (await worker.permits.acquire(applicant)))) return undefined;
    try {
      if (this.#over) return undefined;
      const made = (progress.tasks[position] as TaskProgress).attempts.length + 1;
      if (worker.tracing) this.#task.span = worker.tracing.startAttempt(entry.execution, position, made);
      this.#running = worker.sandbox.run({
        process,
        plan: entry.execution.plan,
        executionId: entry.execution.id,
        taskId,
        attempt: made,
        payload: entry.payload,
        connect: () => this.#connect(),
        onWait: held.seat.rest,
      });
      const outcome = await this.#running.outcome;
      this.#over = true;
      const { attempt, result, computeMs } = outcome;
      const closing = this.#host?.close(attempt.logics);
      if (closing) await closing;
      this.#task.span?.end(attempt);
      notePace(batch.line, computeMs);
      worker.metrics.attempted(held.release.project, process.name, attempt);

      const delayMs = progress.cancelled ? undefined : retryDelay(outcome, made, process.retry);
      const remaining = this.#host?.remainingEvents() ?? [];
      if (delayMs !== undefined) {
        worker.metrics.rerun("retry");
        void this.#host?.recorder.commit(remaining);
        return this.#step({ type: "attempt", task: position, attempt, retryAt: Math.ceil(Date.now() + delayMs) });
      }
      const events = this.#host?.recorder.last(remaining);
      const failed = attempt.status === "success" || attempt.status === "cancelled" ? undefined : attempt;
      const step = this.#step({ type: "attempt", task: position, attempt, result });
      step.events = events;
      return Object.assign(step, react(this.#task, events, failed));
    } finally {
      if (applicant) void worker.permits.release(applicant);
    }
  }

  #step(note: Note): Step {
    applyNote(this.#task.held.progress, note);
    return { entry: this.#task.held.entry, notes: [note] };
  }

  #connect(): Host {
    // Nobody has seen the unrecorded events of a run whose isolate was lost, so they go with it.
    void this.#host?.close();
    if (this.#host) this.#task.held.worker.metrics.rerun("lost");
    this.#host = new Host(this.#task, (work) => this.#standAside(work));
    return this.#host;
  }

  async #standAside<Result>(work: Promise<Result>): Promise<Result> {
    const { applicant } = this;
    const { seat, worker } = this.#task.held;
    const comeBack = seat.lend();
    if (this.#waits++ === 0 && applicant) void worker.permits.release(applicant);
    try {
      return await work;
    } finally {
      this.#waits--;
      while (applicant && this.#waits === 0 && !this.#over && !(await worker.permits.acquire(applicant, "resume"))) {
        await sleep(RESUME_POLL_MS);
      }
      if (applicant && (this.#over || this.#waits > 0)) void worker.permits.release(applicant);
      comeBack();
    }
  }
}
