import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { Stored } from "./store-batch.ts";
import type { JournalStream } from "./stream.ts";

export interface JournalMetrics {
  /** Counts and times one try at a batch. */
  timed(store: () => Promise<Stored | undefined>): Promise<Stored | undefined>;
}

export function journalMetrics(registry: Registry, streams: JournalStream[]): JournalMetrics {
  const registers = [registry];
  const perShard = (name: string, help: string, read: (stream: JournalStream) => Promise<number>): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: ["shard"],
      registers,
      async collect() {
        this.reset();
        // While Redis is away these have no value, and the other metrics must still be served.
        await Promise.allSettled(streams.map(async (stream, shard) => this.set({ shard }, await read(stream))));
      },
    });

  perShard("logicrail_journal_bytes", "Size of the journal entries that history has not stored", async (stream) => {
    return (await stream.state()).bytes;
  });
  perShard("logicrail_journal_lag_seconds", "Age of the oldest entry that history has not stored", async (stream) => {
    return Math.max(0, Date.now() - ((await stream.oldestAt()) ?? Number.POSITIVE_INFINITY)) / 1000;
  });
  const stored = new Counter({
    name: "logicrail_history_stored_total",
    help: "Executions and events stored in ClickHouse",
    labelNames: ["kind"],
    registers,
  });
  const failures = new Counter({
    name: "logicrail_history_batch_failures_total",
    help: "Tries at storing a batch that failed",
    registers,
  });
  const seconds = new Histogram({
    name: "logicrail_history_batch_seconds",
    help: "Time to move one batch from the journal into ClickHouse",
    buckets: [0.01, 0.03, 0.1, 0.3, 1, 3, 10],
    registers,
  });

  return {
    async timed(store) {
      const end = seconds.startTimer();
      const batch = await store().catch((error) => {
        failures.inc();
        throw error;
      });
      if (!batch) return undefined;
      end();
      stored.inc({ kind: "execution" }, batch.executions);
      stored.inc({ kind: "event" }, batch.events);
      return batch;
    },
  };
}
