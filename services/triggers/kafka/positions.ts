import type { Admin, PartitionOffsets } from "../../../shared/kafka/admin.ts";
import { stateKeys } from "../../../shared/triggers/state.ts";
import type { Watch } from "../watch.ts";

/** For each partition, where the group goes on and how many messages lie from there. */
export type ReadPositions = () => Promise<Map<number, { start: number; lag: number }>>;

/**
 * With `from: latest`, the topic's end is noted once, for all replicas, and used until the group has its own offsets.
 * Left to Kafka, each restart before the first commit would skip to a newer end.
 */
export async function openPositions(watch: Watch<"kafka">, admin: Admin, groupId: string): Promise<ReadPositions> {
  const { trigger, context } = watch;
  const { client } = context.redis;
  const { state } = stateKeys(trigger.id);
  const read = (): Promise<PartitionOffsets[]> => admin.offsets(trigger.topic, groupId);

  let noted = watch.firstLook;
  if (noted === null) {
    const ends = trigger.from === "latest" ? await read() : [];
    await client.hsetnx(state, "firstLook", JSON.stringify(ends.map(({ partition, high }) => [partition, high])));
    noted = await client.hget(state, "firstLook");
  }
  const ends = new Map<number, number>(JSON.parse(noted ?? "[]"));

  return async () => {
    const partitions = await read();
    if (ends.size > 0 && partitions.every(({ committed }) => committed !== undefined)) {
      // They would mean other messages if the topic were ever made anew.
      ends.clear();
      await client.hset(state, "firstLook", "[]");
    }
    return new Map(
      partitions.map(({ partition, low, high, committed = ends.get(partition) ?? low }) => {
        const start = Math.max(committed, low);
        return [partition, { start, lag: Math.max(high - start, 0) }];
      }),
    );
  };
}
