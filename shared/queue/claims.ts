import { hash } from "node:crypto";
import { shardKeys } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";

/** One script stays short, since Redis serves nobody else meanwhile. */
const AT_ONCE = 2_000;

/** Where a trigger's `dedupe.key` is claimed. */
export function claimOf(triggerId: string, key: string, shards: number): { shard: number; key: string } {
  const digest = hash("sha256", `${triggerId}${key}`, "buffer");
  return { shard: digest.readUInt32BE(16) % shards, key: digest.toString("base64url", 0, 16) };
}

/** Lets the claims of those `dedupe.key`s end after `ttlMs`, for a submitter that will not offer them again. */
export type ShortenClaims = (triggerId: string, keys: string[], ttlMs: number) => Promise<void>;

export function createShortenClaims(redis: RedisStore, shards: number): ShortenClaims {
  const expire = redis.script(new URL("expire.lua", import.meta.url));
  return async (triggerId, keys, ttlMs) => {
    for (let start = 0; start < keys.length; start += AT_ONCE) {
      const claims = keys.slice(start, start + AT_ONCE).map((key) => claimOf(triggerId, key, shards));
      for (const [shard, own] of Map.groupBy(claims, (claim) => claim.shard)) {
        await expire(
          own.map(({ key }) => shardKeys(shard).claim + key),
          [ttlMs],
        );
      }
    }
  };
}
