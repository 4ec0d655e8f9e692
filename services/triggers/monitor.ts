import type { Logger } from "pino";
import { explain } from "../../shared/agents/error.ts";
import type { ResolvedAgent } from "../../shared/agents/resolve.ts";
import type { Condition, HealthRecord } from "../../shared/triggers/health.ts";
import type { TriggerMetrics } from "./metrics.ts";

/** What a trigger depends on. Each fails and recovers by itself, and only trouble with the `queue` is not its own. */
type Part = "source" | "queue" | "output";

interface MonitorParts {
  labels: { project: string; trigger: string };
  log: Logger;
  metrics: TriggerMetrics;
  onChange(): void;
}

/** How one trigger is doing on this replica. */
export class Monitor {
  /** Its secrets are hidden in every message. */
  agent: ResolvedAgent | undefined;
  readonly #parts: MonitorParts;
  readonly #troubles = new Map<Part, Condition>([["source", { health: "starting" }]]);
  #unsaved: HealthRecord = {};
  #firings = 0;

  constructor(parts: MonitorParts) {
    this.#parts = parts;
  }

  /** Undefined while it is healthy. */
  get condition(): Condition | undefined {
    return this.#troubles.get("source") ?? this.#troubles.get("output") ?? this.#troubles.get("queue");
  }

  /** Trouble that lasts until `recover`. */
  suffer(part: Part, error: unknown): void {
    const { reason } = explain(error, this.agent);
    const health = part === "queue" ? "waiting" : "failing";
    if (health === "failing") this.#noteError(reason);
    if (this.#troubles.get(part)?.reason === reason) return;
    this.#troubles.set(part, { health, reason });
    this.#parts.log.warn({ ...this.#parts.labels, cause: reason }, `A trigger is ${health}; still trying`);
    this.#parts.onChange();
  }

  recover(part: Part): void {
    const trouble = this.#troubles.get(part);
    if (!trouble) return;
    this.#troubles.delete(part);
    if (trouble.reason) this.#parts.log.info(this.#parts.labels, "A trigger has recovered");
    this.#parts.onChange();
  }

  /** An error that concerns one message or file, and stops no other. */
  passOver(what: string, error: unknown): void {
    const message = `${what}: ${explain(error, this.agent).reason}`;
    this.#parts.log.warn(this.#parts.labels, message);
    this.#noteError(message);
  }

  fired(executionId: string): void {
    this.#unsaved.lastFiring = { at: Date.now(), executionId };
    if (this.#firings++ === 0) this.#parts.onChange();
  }

  skipped(): void {
    this.#parts.metrics.skips.inc(this.#parts.labels);
  }

  setDelay(ms: number): void {
    this.#parts.metrics.delay.set(this.#parts.labels, ms / 1000);
  }

  polled(ms: number): void {
    this.#parts.metrics.polls.observe(this.#parts.labels, ms / 1000);
  }

  setLag({ own, all }: { own: number; all: number }): void {
    this.#parts.metrics.lag.set(this.#parts.labels, own);
    this.#unsaved.lag = all;
    this.#parts.onChange();
  }

  /** Gives `save` what has changed, and keeps that for the next time if it fails. */
  async flush(save: (record: HealthRecord) => Promise<unknown>): Promise<void> {
    const record = this.#unsaved;
    this.#parts.metrics.firings.inc(this.#parts.labels, this.#firings);
    [this.#unsaved, this.#firings] = [{}, 0];
    if (Object.keys(record).length === 0) return;
    await save(record).catch((error) => {
      this.#unsaved = { ...record, ...this.#unsaved };
      throw error;
    });
  }

  removeMetrics(): void {
    for (const metric of Object.values(this.#parts.metrics)) metric.remove(this.#parts.labels);
  }

  #noteError(message: string): void {
    this.#unsaved.lastError = { at: Date.now(), message };
    this.#parts.metrics.errors.inc(this.#parts.labels);
    this.#parts.onChange();
  }
}
