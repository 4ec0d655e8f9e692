// Sends each stored task to an OpenLineage endpoint, at least once. It reads from ClickHouse behind a cursor of its own,
// so an endpoint that is slow or away holds up nothing else, and gets what it missed for as long as history keeps it.
import { setTimeout as sleep } from "node:timers/promises";
import { Counter, Gauge } from "prom-client";
import { shardKeys } from "../../../shared/redis/keys.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import type { Database } from "../clickhouse/database.ts";
import { type Repeating, repeat } from "../repeat.ts";
import { openEndpoint } from "./endpoint.ts";
import { type Run, readRuns } from "./runs.ts";

const PAUSE_MS = 500;
const LONGEST_BACKOFF_MS = 10_000;
const LEASE_MS = 20_000;
/** Tasks and events in one step of the cursor. */
const STEP = 2000;
const SENDERS = 8;

type Context = Pick<ServiceContext, "redis" | "settings" | "log" | "metrics">;

export async function startExporter(context: Context, database: Database): Promise<Repeating> {
  const { redis, settings, log } = context;
  const registers = [context.metrics];
  const sent = new Counter({
    name: "logicrail_openlineage_events_total",
    help: "OpenLineage events that the endpoint took, refused for good, or failed to take for now",
    labelNames: ["outcome"],
    registers,
  });
  const backlog = new Gauge({
    name: "logicrail_openlineage_backlog",
    help: "Stored tasks and events that the OpenLineage export has yet to pass",
    labelNames: ["shard"],
    registers,
  });
  const endpoint = openEndpoint(settings);
  const script = redis.script(new URL("claim.lua", import.meta.url));
  const holder = crypto.randomUUID();
  const stopped = new AbortController();
  const shards = Array.from({ length: settings.shards }, (_, shard) => shard);
  let complaint: string | undefined;

  function complain(message: string): void {
    if (message !== complaint && !stopped.signal.aborted) log.warn(message);
    complaint = message;
  }

  async function claim(shard: number, sentUpTo = 0): Promise<[cursor: number, stored: number]> {
    const { journalState, exportLease } = shardKeys(shard);
    const reply = await script<[number, number] | null>([journalState, exportLease], [holder, LEASE_MS, sentUpTo]);
    const [cursor, stored] = reply ?? [0, 0];
    backlog.set({ shard }, stored - cursor);
    return [cursor, stored];
  }

  async function deliver(event: object): Promise<void> {
    for (let backoffMs = 100; ; backoffMs = Math.min(backoffMs * 2, LONGEST_BACKOFF_MS)) {
      try {
        const refusal = await endpoint.send(event);
        if (refusal) complain(`The OpenLineage endpoint refused an event, which is left out: ${refusal}`);
        return sent.inc({ outcome: refusal ? "refused" : "taken" });
      } catch (error) {
        sent.inc({ outcome: "failed" });
        complain(`The OpenLineage endpoint takes no events: ${(error as Error).message}; still trying`);
        await sleep(backoffMs, undefined, { signal: stopped.signal });
      }
    }
  }

  async function deliverAll(runs: Iterable<Run>): Promise<void> {
    for (const run of runs) for (const event of run) await deliver(event);
  }

  /** Shards take a step each in turn. False if this one had nothing to send. */
  async function step(shard: number): Promise<boolean> {
    const [cursor, stored] = await claim(shard);
    if (cursor >= stored) return false;
    const end = Math.min(cursor + STEP, stored);
    const renewal = setInterval(() => claim(shard).catch(() => {}), LEASE_MS / 4);
    try {
      const runs = (await readRuns(database, shard, cursor, end)).values();
      await Promise.all(Array.from({ length: SENDERS }, () => deliverAll(runs)));
    } finally {
      clearInterval(renewal);
    }
    await claim(shard, end);
    return true;
  }

  async function exportAll(): Promise<void> {
    for (let isBehind = true; isBehind && !stopped.signal.aborted; ) {
      isBehind = false;
      for (const shard of shards) isBehind = (await step(shard)) || isBehind;
    }
  }

  // The export begins with what is stored after it was first turned on.
  for (const shard of shards) {
    const { journalState } = shardKeys(shard);
    await redis.client.hsetnx(journalState, "exported", (await redis.client.hget(journalState, "serial")) ?? 0);
  }
  const exporting = repeat(PAUSE_MS, () =>
    exportAll().catch(({ message }: Error) => complain(`OpenLineage runs cannot be read: ${message}; still trying`)),
  );

  return {
    async stop() {
      stopped.abort();
      await Promise.all([endpoint.close(), exporting.stop()]);
      // Whoever comes next need not wait for a lease to run out. At worst, a step is sent twice.
      await Promise.allSettled(shards.map((shard) => redis.client.del(shardKeys(shard).exportLease)));
    },
  };
}
