import slotOf from "cluster-key-slot";

/** A cluster's 16,384 slots, in 256 stretches. */
const stretchOf = (tag: string): number => slotOf(tag) >> 6;

/**
 * The hash tag of a shard's keys. Each further shard lands in the middle of the widest gap between the earlier ones, so
 * any number of shards spreads evenly over nodes that hold equal ranges of slots. Stored keys depend on the result.
 */
export function shardTag(shard: number): string {
  const mirrored = Number.parseInt([...shard.toString(2).padStart(8, "0")].reverse().join(""), 2);
  const wanted = stretchOf("s0") ^ mirrored;
  let tag = `s${shard}`;
  for (let tries = 0; stretchOf(tag) !== wanted; tries++) tag = `s${shard}.${tries}`;
  return tag;
}
