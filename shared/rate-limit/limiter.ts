import type { Rate } from "../model/units.ts";
import type { RedisStore } from "../redis/store.ts";

export interface Grant {
  /** From 0 to the number asked for. */
  granted: number;
  /** How long until another permit is free; 0 if all were granted. */
  waitMs: number;
}

export interface RateLimiter {
  /** Across the cluster, no span of `rate.perMs` holds more than `rate.count` grants for `key`. */
  take(key: string, rate: Rate, permits?: number): Promise<Grant>;
}

export function createRateLimiter(redis: RedisStore): RateLimiter {
  const take = redis.script(new URL("take.lua", import.meta.url));
  return {
    async take(key, { count, perMs }, permits = 1) {
      const [granted, waitMs] = await take<[number, number]>([key], [count, perMs, permits]);
      return { granted, waitMs };
    },
  };
}
