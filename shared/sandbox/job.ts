import type { TaskError } from "../model/execution.ts";
import { DONE, RECORD, type TaskLimits, type TaskRecord } from "../sdk/wall.ts";
import { AttemptRecord, check } from "./attempt-record.ts";
import { ORDER } from "./protocol.ts";
import type { SandboxProcess } from "./sandbox-process.ts";
import type { AttemptOutcome, AttemptRequest, HostCall, RunningAttempt, TaskHost } from "./task.ts";

const CANCELLED = { name: "Cancelled", message: "The task was cancelled" };
/** A cancelled task ends after this long even if its sandbox process says nothing. */
const CANCEL_MS = 1000;

function errorJson(error: unknown): string {
  const { name, message } = error instanceof Error ? error : new Error(String(error));
  try {
    return JSON.stringify({ ...(error instanceof Error && error), name, message });
  } catch {
    return JSON.stringify({ name, message });
  }
}

/** One attempt at a task, which takes more than one run if an isolate is lost under it. */
export class Job implements RunningAttempt {
  readonly request: AttemptRequest;
  readonly outcome: Promise<AttemptOutcome>;
  /** The present run, and the process that has it. */
  run = 0;
  holder: SandboxProcess | undefined;
  /** `queued`: nothing has been heard of this run, so nothing of it has left its isolate. */
  state: "queued" | "computing" | "waiting" = "queued";
  /** Runs that ended with their isolate or process. */
  losses = 0;
  /** It runs where it cannot hold up a sandbox process's own thread, and is seen when it computes. */
  careful = false;
  /** It runs with a sandbox process to itself. */
  alone = false;
  isCancelled = false;
  hasEnded = false;
  readonly #limits: TaskLimits;
  #record: AttemptRecord;
  #host: TaskHost;
  #settle!: (outcome: AttemptOutcome) => void;
  #hasWaited = false;
  #heardAt = 0;

  constructor(request: AttemptRequest, limits: TaskLimits) {
    this.request = request;
    this.#limits = limits;
    this.#record = new AttemptRecord(request.process, limits);
    this.#host = request.connect();
    this.outcome = new Promise((resolve) => {
      this.#settle = resolve;
    });
  }

  /** Forgets the run that was lost. Its events are already with the host, which keeps each of them once. */
  startOver(): void {
    this.careful = true;
    if (this.state === "queued") return;
    this.state = "queued";
    this.#heardAt = 0;
    this.#record = new AttemptRecord(this.request.process, this.#limits);
    this.#host = this.request.connect();
  }

  noteComputing(): void {
    this.state = "computing";
    this.#heardAt ||= performance.now();
  }

  takeRecords(text: string, resultJson?: string, bytes?: Uint8Array[]): void {
    if (!text) return;
    for (const record of JSON.parse(`[${text.slice(1)}]`) as TaskRecord[]) {
      if (record[0] === RECORD.events) this.#host.emit(this.#record.eventsOf(record[1], record[2]));
      else if (record[0] === RECORD.call) {
        const [, id, agent, method, json, hasBytes] = record;
        const logic = this.#record.position;
        check(typeof agent === "string" && typeof method === "string" && typeof json === "string");
        check(logic < this.request.process.logic.length && (!hasBytes || bytes?.[0] instanceof Uint8Array));
        void this.#call(id, { logic, agent, method, json, bytes: hasBytes ? bytes?.shift() : undefined });
      } else this.#record.add(record, resultJson);
    }
  }

  takeReport(text: string, elapsedMs: number, computeMs: number, bytes?: Uint8Array[]): void {
    const start = text.indexOf("\n") + 1;
    const end = text.indexOf("\n", start);
    if (end < 0) this.takeRecords(text.slice(start), undefined, bytes);
    else this.takeRecords(text.slice(start, end), text.slice(end + 1));
    if (text.startsWith(DONE)) {
      this.#end(this.#record.completed(elapsedMs, computeMs));
      return;
    }
    this.state = "waiting";
    this.#heardAt ||= performance.now() - elapsedMs;
    if (this.#hasWaited) return;
    this.#hasWaited = true;
    this.request.onWait();
  }

  async #call(id: number, call: HostCall): Promise<void> {
    const { run, holder } = this;
    try {
      const { json, bytes } = await this.#host.call(call);
      if (this.run === run) holder?.send([ORDER.answer, run, id, true, json, bytes]);
    } catch (error) {
      if (this.run === run) holder?.send([ORDER.answer, run, id, false, errorJson(error), undefined]);
    }
  }

  cancel(): void {
    if (this.hasEnded || this.isCancelled) return;
    this.isCancelled = true;
    if (!this.holder || this.state === "queued") {
      this.endAsCancelled();
      return;
    }
    this.holder.send([ORDER.cancel, this.run]);
    setTimeout(() => this.endAsCancelled(), CANCEL_MS).unref();
  }

  endAsCancelled(elapsedMs?: number, computeMs?: number): void {
    this.interrupt("cancelled", CANCELLED, elapsedMs, computeMs);
  }

  /** Without `elapsedMs`, which the sandbox process gives as it stops a run, the process is told to stop it. */
  interrupt(status: "timeout" | "crashed" | "cancelled", error: TaskError, elapsedMs?: number, computeMs = 0): void {
    if (this.hasEnded) return;
    if (elapsedMs === undefined) this.holder?.send([ORDER.cancel, this.run]);
    const elapsed = elapsedMs ?? (this.#heardAt && performance.now() - this.#heardAt);
    this.#end(this.#record.interrupted(status, error, elapsed, computeMs));
  }

  #end(outcome: AttemptOutcome): void {
    this.hasEnded = true;
    this.holder?.release(this);
    this.#settle(outcome);
  }
}
