import { setTimeout as sleep } from "node:timers/promises";
import { NO_REPLICA } from "./replicas.ts";
import type { RedisStore } from "./store.ts";

const RETRY_MS = 100;

// ioredis gives these failures no code or class of their own.
const NOT_APPLIED =
  /^(Stream isn't writeable|Cluster isn't ready|Too many Cluster redirections|(LOADING|CLUSTERDOWN|READONLY|NOREPLICAS) )/;
const PERHAPS_APPLIED = new RegExp(`^(Connection is closed|Reached the max retries per request|${NO_REPLICA})`);

/** Whether a command failed only because Redis was restarting, failing over or cut off. */
export const isAway = ({ message }: Error): boolean => NOT_APPLIED.test(message) || PERHAPS_APPLIED.test(message);

/** Sends a command on `key` once Redis is there for it. One that is not `repeatable` fails if its reply is lost. */
export async function outlastAbsence<Reply>(
  { redis, key, signal, repeatable }: { redis: RedisStore; key: string; signal: AbortSignal; repeatable: boolean },
  send: () => Promise<Reply>,
): Promise<Reply> {
  for (; ; await sleep(RETRY_MS, undefined, { signal })) {
    try {
      if (redis.isReady(key)) return await send();
    } catch (error) {
      if (!(repeatable ? isAway(error as Error) : NOT_APPLIED.test((error as Error).message))) throw error;
    }
  }
}
