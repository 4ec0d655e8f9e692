import type { Admin, PartitionOffsets } from "../../../shared/kafka/admin.ts";
import { NO_SUCH_TOPIC } from "../../../shared/kafka/message.ts";
import { stateKeys } from "../../../shared/triggers/state.ts";
import type { Watch } from "../watch.ts";

/** For each partition, where the group goes on and how many messages lie from there. */
export type ReadPositions = () => Promise<Map<number, { start: number; lag: number }>>;

/** All that a topic holds is new if the topic itself is. */
const unlessMissing = (error: Error & { code?: string }): Promise<[]> =>
  error.code === NO_SUCH_TOPIC ? Promise.resolve([]) : Promise.reject(error);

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
    const ends = trigger.from === "latest" ? await read().catch(unlessMissing) : [];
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
        // Retention has passed the offset, or the topic was made anew.
        const start = committed < low || committed > high ? low : committed;
        return [partition, { start, lag: high - start }];
      }),
    );
  };
}
