// Which workers are running. Each says so every few seconds; one that was killed drops out when its word gets old.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { z } from "zod";
import { unitKey } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";

const WORKERS = unitKey("workers", "v1");
const BEAT_MS = 5_000;
const SILENCE_MS = 4 * BEAT_MS;

export const workerState = z.object({
  host: z.string(),
  pid: z.int(),
  slots: z.int(),
  busy: z.int().describe("Slots in use"),
  startedAt: z.iso.datetime(),
  seenAt: z.iso.datetime(),
});
type WorkerState = z.infer<typeof workerState>;

export interface Presence {
  /** At its last beat, no other worker was running. */
  isAlone: boolean;
  withdraw(): Promise<unknown>;
}

export function announceWorker(redis: RedisStore, slots: number, busy: () => number): Presence {
  const id = randomUUID();
  const fixed = { host: hostname(), pid: process.pid, slots, startedAt: new Date().toISOString() };
  async function announce(): Promise<void> {
    await redis.client.hset(WORKERS, id, JSON.stringify({ ...fixed, busy: busy(), seenAt: new Date().toISOString() }));
    presence.isAlone = (await readWorkers(redis)).length === 1;
  }
  // While Redis is away nobody can read the list either, and the next beat mends it.
  const beat = (): unknown => announce().catch(() => {});
  const timer = setInterval(beat, BEAT_MS).unref();
  const presence = {
    isAlone: false,
    withdraw() {
      clearInterval(timer);
      return redis.client.hdel(WORKERS, id).catch(() => {});
    },
  };
  beat();
  return presence;
}

export async function readWorkers({ client }: RedisStore): Promise<WorkerState[]> {
  const live: WorkerState[] = [];
  for (const [id, stored] of Object.entries(await client.hgetall(WORKERS))) {
    const state: WorkerState = JSON.parse(stored);
    if (Date.now() - Date.parse(state.seenAt) < SILENCE_MS) live.push(state);
    else await client.hdel(WORKERS, id);
  }
  return live.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}
