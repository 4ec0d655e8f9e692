import { AUTOMATIC_EVENT_TYPE, type EmittedEvent } from "../model/event.ts";
import type { Attempt, LogicRun, TaskError, TaskResult, TaskStatus } from "../model/execution.ts";
import type { DataProcess, Identity } from "../model/release.ts";
import { headersFault, isStatusCode, LOG_LEVELS, MAX_ERROR_LENGTH, RECORD_OVERHEAD_BYTES } from "../sdk/rules.ts";
import { type EventFields, RECORD, type TaskLimits, type TaskRecord } from "../sdk/wall.ts";
import type { AttemptOutcome } from "./task.ts";

const ENDINGS: unknown[] = ["success", "error", "handled", "skipped", "crashed"];
/** The lines that say that logs were cut come on top of the limit. */
const CUT_LOG_BYTES = 2048;

const isText = (value: unknown): value is string => typeof value === "string";

/** A record that the SDK would never have made. */
class BadRecord extends Error {}

export function check(holds: unknown): asserts holds {
  if (!holds) throw new BadRecord("The isolate sent something that the SDK does not send");
}

const chains = new WeakMap<DataProcess, Identity[]>();

function chainOf(process: DataProcess): Identity[] {
  let chain = chains.get(process);
  if (!chain) {
    const uses = process.aggregator ? [...process.logic, process.aggregator] : process.logic;
    chain = uses.map(({ id, name, revision }) => ({ id, name, revision }));
    chains.set(process, chain);
  }
  return chain;
}

/** What one run of a task has done so far, made from its records. Each is checked, since no isolate is trusted. */
export class AttemptRecord {
  /** Of the logic that is running. */
  position = 0;
  readonly #process: DataProcess;
  readonly #limits: TaskLimits;
  readonly #chain: Identity[];
  readonly #logics: LogicRun[];
  #error: TaskError | undefined;
  #retryable: boolean | undefined;
  #retryAfterMs: number | undefined;
  #result: TaskResult | undefined;
  #logBytes = 0;
  #events = 0;
  #eventBytes = 0;

  constructor(process: DataProcess, limits: TaskLimits) {
    this.#process = process;
    this.#limits = limits;
    this.#chain = chainOf(process);
    this.#logics = this.#chain.map(({ id, name, revision }) => ({
      id,
      name,
      revision,
      status: "skipped",
      durationMs: 0,
      logs: [],
    }));
  }

  get #logic(): LogicRun {
    const logic = this.#logics[this.position];
    check(logic);
    return logic;
  }

  /** Takes any record but events and calls. */
  add(record: TaskRecord, resultJson: string | undefined): void {
    switch (record[0]) {
      case RECORD.log: {
        const [, level, timestamp, message, json] = record;
        check(LOG_LEVELS.includes(level) && Number.isSafeInteger(timestamp) && isText(message));
        this.#logBytes += message.length + RECORD_OVERHEAD_BYTES;
        check(this.#logBytes <= this.#limits.maxLogs + CUT_LOG_BYTES);
        this.#logic.logs.push(json === true ? { level, timestamp, message, json } : { level, timestamp, message });
        break;
      }
      case RECORD.logicEnded:
        check(ENDINGS.includes(record[1]) && Number.isFinite(record[2]));
        this.#logic.status = record[1];
        this.#logic.durationMs = record[2];
        this.position++;
        break;
      case RECORD.error: {
        const [, name, message, stack, retryable, afterMs] = record;
        check([name, message, stack].every((text) => isText(text) && text.length <= 2 * MAX_ERROR_LENGTH));
        this.#error = {
          name,
          message,
          stack,
          logicPermanentIdentity: this.#logic.id,
          logicRevision: this.#logic.revision,
        };
        if (typeof retryable === "boolean") this.#retryable = retryable;
        if (typeof afterMs === "number" && afterMs >= 0) this.#retryAfterMs = afterMs;
        break;
      }
      default: {
        check(record[0] === RECORD.result && resultJson);
        const [, binary, statusCode, headers] = record;
        check(resultJson.length <= (binary ? 1.34 : 1) * this.#limits.maxResult + 8);
        this.#result = { json: resultJson };
        if (binary) this.#result.binary = true;
        if (statusCode !== null) {
          check(isStatusCode(statusCode));
          this.#result.statusCode = statusCode;
        }
        if (headers.length > 0) {
          check(headers.every(([name, value]) => isText(name) && isText(value)) && !headersFault(headers));
          this.#result.headers = Object.fromEntries(headers);
        }
      }
    }
  }

  eventsOf(timestamp: number, list: EventFields[]): EmittedEvent[] {
    const logic = this.#chain[this.position] as Identity;
    this.#events += list.length;
    check(this.position < this.#process.logic.length && Number.isSafeInteger(timestamp));
    check(this.#events <= this.#limits.maxEvents);
    return list.map(([label, source, target, meta, type], sequence) => {
      check(isText(label) && isText(source) && isText(target) && isText(meta) && isText(type));
      this.#eventBytes += label.length + source.length + target.length + meta.length + type.length;
      check(meta.length <= this.#limits.maxEventMeta && this.#eventBytes <= this.#process.memoryBytes);
      check(type !== AUTOMATIC_EVENT_TYPE);
      return { label, source, target, meta, type, sequence, timestamp, logic };
    });
  }

  /** The outcome of a chain that came to its own end. */
  completed(elapsedMs: number, computeMs: number): AttemptOutcome {
    const crashed = this.#logics[this.position - 1]?.status === "crashed";
    check(crashed || this.position === this.#logics.length);
    const outcome = this.#outcome(crashed ? "crashed" : this.#error ? "error" : "success", elapsedMs, computeMs);
    if (this.#result) outcome.result = this.#result;
    return outcome;
  }

  /** The outcome of a chain that was ended from outside. */
  interrupted(
    status: "timeout" | "crashed" | "cancelled",
    { name, message }: TaskError,
    elapsedMs: number,
    computeMs: number,
  ): AttemptOutcome {
    const logic = this.#logics[this.position];
    this.#error = { name, message };
    if (logic && elapsedMs > 0) {
      logic.status = status;
      logic.durationMs = round(
        Math.max(
          0,
          this.#logics.reduce((left, each) => left - each.durationMs, elapsedMs),
        ),
      );
      this.#error = { name, message, logicPermanentIdentity: logic.id, logicRevision: logic.revision };
    }
    return this.#outcome(status, elapsedMs, computeMs);
  }

  #outcome(status: TaskStatus, elapsedMs: number, computeMs: number): AttemptOutcome {
    const startedAt = Date.now() - Math.round(elapsedMs);
    const attempt: Attempt = { status, startedAt, durationMs: round(elapsedMs), logics: this.#logics };
    if (!this.#error) return { attempt, computeMs };
    attempt.error = this.#error;
    return { attempt, computeMs, retryable: this.#retryable, retryAfterMs: this.#retryAfterMs };
  }
}

const round = (ms: number): number => Math.round(ms * 1000) / 1000;
