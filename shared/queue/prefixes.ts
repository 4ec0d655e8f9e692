import { shardKeys } from "../redis/keys.ts";

export type Prefixes = Record<"jobs" | "cargo" | "line" | "progress" | "outcome" | "claim", string>;

/** What the queue's scripts put in front of an id or a line's name to make a key. */
export function prefixesOf(shard: number): Prefixes {
  const { jobs, cargo, line, progress, outcome, claim } = shardKeys(shard);
  return { jobs: `${jobs}:`, cargo, line, progress, outcome, claim };
}
