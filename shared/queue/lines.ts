import { createRedisBackend, type RedisQueueBackend } from "bullmq";
import type { Plan, TriggerType } from "../model/execution.ts";
import { channels, shardKeys } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import type { Settings } from "../service/settings.ts";

/** A job costs about a millisecond itself, and only a caller minds waiting for the rest of a batch. */
const BATCH_WORK_MS = { sync: 4, background: 16 };
const MAX_BATCH = 128;

/**
 * The unfinished executions of one trigger in one shard, and the BullMQ queue whose jobs carry them. With a queue for
 * each trigger, no trigger's backlog stands in front of another's work.
 */
export interface Line extends Pick<Plan, "lane" | "project" | "trigger"> {
  shard: number;
  name: string;
  jobs: RedisQueueBackend;
  /** How long one of its executions computes, once a worker has measured that. */
  paceMs?: number;
  /** How many this process has packed before it knew that. */
  unmeasured?: number;
}

export interface Lines {
  shards: number[];
  /** A worker that has not renewed a job's lock, or a permit, for this long has lost it. */
  leaseMs: number;
  /** How often workers renew what they hold, and look for what others have lost. */
  upkeepMs: number;
  of(plan: Plan, shard: number): Line;
  named(shard: number, name: string): Line;
  /** Those that have unfinished executions. */
  active(): Promise<Line[]>;
}

/** A job holds a few milliseconds of work, so that slow or unknown work travels alone and spreads over workers. */
export function batchSizeOf(line: Line, waiting: number): number {
  const { paceMs } = line;
  // A crowd of any pace may share jobs, as long as it makes a hundred of them. A first one comes in many parts.
  line.unmeasured = paceMs === undefined ? (line.unmeasured ?? 0) + waiting : 0;
  const size = Math.max(
    Math.max(line.unmeasured, waiting) / 128,
    paceMs === undefined ? 1 : BATCH_WORK_MS[line.lane] / paceMs,
  );
  return Math.min(Math.max(Math.floor(size), 1), MAX_BATCH);
}

/**
 * A moving average that soon forgets a cold start, which can take a hundred times as long as the runs after it, and
 * makes little of one run that the scheduler held up.
 */
export function notePace(line: Line, computeMs: number): void {
  const paceMs = line.paceMs ?? computeMs;
  line.paceMs = paceMs + (Math.min(computeMs, 8 * paceMs + 0.1) - paceMs) * (computeMs < paceMs / 4 ? 0.4 : 0.05);
}

/** Tells workers that the line has a job. The script that opens executions does the same. */
export async function announceWork(redis: RedisStore, { shard, name }: Line): Promise<void> {
  await redis.client.spublish(channels.work(shard), name);
}

export async function openLines(redis: RedisStore, settings: Pick<Settings, "shards" | "lease">): Promise<Lines> {
  const [leaseMs, upkeepMs] = [settings.lease, Math.min(Math.ceil(settings.lease / 5), 1000)];
  const options = { connection: redis.client, lockDuration: leaseMs, stalledInterval: Math.ceil(upkeepMs / 2) };
  // BullMQ would fail a whole batch after a few stalls. The worker counts losses for each execution instead.
  const root = createRedisBackend("root", { ...options, maxStalledCount: 2 ** 31 } as typeof options);
  // The store already reports what happens to the connection.
  root.on("error", () => {});
  await root.waitUntilReady();

  const shards = Array.from({ length: settings.shards }, (_, shard) => shard);
  const known = shards.map(() => new Map<string, Line>());
  const names = new WeakMap<Plan, string>();

  function named(shard: number, name: string): Line {
    const lines = known[shard] as Map<string, Line>;
    let line = lines.get(name);
    if (line) return line;
    const [lane, project, type, id, triggerName] = name.split("/") as [
      Plan["lane"],
      string,
      TriggerType,
      string,
      string,
    ];
    const jobs = root.forQueue(name, shardKeys(shard).jobs) as RedisQueueBackend;
    line = { shard, name, lane, project, trigger: { type, id, name: triggerName }, jobs };
    lines.set(name, line);
    return line;
  }

  return {
    shards,
    leaseMs,
    upkeepMs,
    named,
    of(plan, shard) {
      let name = names.get(plan);
      if (!name) {
        name = [plan.lane, plan.project, plan.trigger.type, plan.trigger.id, plan.trigger.name].join("/");
        names.set(plan, name);
      }
      return named(shard, name);
    },
    async active() {
      const namesByShard = await Promise.all(shards.map((shard) => redis.client.hkeys(shardKeys(shard).lines)));
      return namesByShard.flatMap((each, shard) => each.map((name) => named(shard, name)));
    },
  };
}
