import { setTimeout as sleep } from "node:timers/promises";
import type { EachBatchPayload } from "kafkajs";
import { causeOf, openClient, RETRY } from "./client.ts";
import type { Cluster } from "./cluster.ts";
import type { IncomingMessage } from "./message.ts";

/** kafkajs sends heartbeats between fetches, so neither a fetch nor a full reader may hold it up for long. */
const FETCH_WAIT_MS = 500;
const FULL_WAIT_MS = 500;
const PARTITIONS_AT_ONCE = 64;

/** Takes one partition's messages for as long as this member holds it. */
export interface PartitionReader {
  /** The offset to begin at. */
  start: number;
  /** `next` is the offset that follows. If it gives a promise, it is full, and gets no more until that resolves. */
  take(messages: IncomingMessage[], next: number): Promise<void> | undefined;
}

export interface Subscription {
  topic: string;
  groupId: string;
  sessionTimeoutMs: number;
  /** Called after every rebalance. Earlier readers get nothing more. */
  assign(partitions: number[]): Promise<Map<number, PartitionReader>>;
  /** The consumer has stopped for good. */
  onFailure(error: Error): void;
}

export interface Consumer {
  /** False once the group may have given this member's partitions to another. */
  isMember(): boolean;
  /** Resolves only if the broker has stored them. */
  commit(offsets: Map<number, number>): Promise<void>;
  close(): Promise<void>;
}

export function openConsumer(cluster: Cluster, subscription: Subscription): Consumer {
  const { topic, groupId, sessionTimeoutMs, onFailure } = subscription;
  const client = openClient(cluster);
  const consumer = client.kafka.consumer({
    groupId,
    sessionTimeout: sessionTimeoutMs,
    heartbeatInterval: Math.min(sessionTimeoutMs / 10, 1_000),
    maxWaitTimeInMs: FETCH_WAIT_MS,
    // A mistyped name should show as an error, and not become an empty topic.
    allowAutoTopicCreation: false,
    retry: RETRY,
  });
  const fail = (error: unknown): void => onFailure(causeOf(error, topic));
  let readers: Map<number, PartitionReader> | undefined;
  let assigning: Promise<void> | undefined;
  let heardAt = 0;
  let commits = 0;

  /** A fetch can span a rebalance, so each reader's position is set here and whatever was fetched before is dropped. */
  function assign(partitions: number[]): void {
    readers = undefined;
    const own: Promise<void> = subscription
      .assign(partitions)
      .then((assigned) => {
        if (assigning !== own) return;
        for (const [partition, { start }] of assigned) consumer.seek({ topic, partition, offset: String(start) });
        consumer.resume([{ topic }]);
        readers = assigned;
      })
      .catch(fail);
    assigning = own;
  }

  async function eachBatch({ batch, isStale, pause }: EachBatchPayload): Promise<void> {
    if (!readers) return assigning;
    const own = readers;
    const room = !isStale() && own.get(batch.partition)?.take(batch.messages, Number(batch.lastOffset()) + 1);
    // A pause costs up to one fetch's wait, so a reader that soon has room again is waited for.
    if (!room || (await Promise.race([room.then(() => true), sleep(FULL_WAIT_MS, false)])) || readers !== own) return;
    const resume = pause();
    room.then(() => readers === own && resume()).catch(() => {});
  }

  consumer.on("consumer.group_join", ({ payload }) => {
    heardAt = Date.now();
    assign(payload.memberAssignment[topic] ?? []);
  });
  consumer.on("consumer.heartbeat", () => {
    heardAt = Date.now();
  });
  consumer.on("consumer.commit_offsets", () => void commits++);
  consumer.on("consumer.crash", ({ payload }) => fail(payload.error));

  async function run(): Promise<void> {
    await consumer.connect();
    // This also decides where it goes on when retention has passed its offset: at the oldest message left.
    await consumer.subscribe({ topics: [topic], fromBeginning: true });
    await consumer.run({ autoCommit: false, partitionsConsumedConcurrently: PARTITIONS_AT_ONCE, eachBatch });
  }
  run().catch(fail);

  return {
    isMember: () => Date.now() - heardAt < sessionTimeoutMs,
    async commit(offsets) {
      const before = commits;
      await consumer.commitOffsets(
        Array.from(offsets, ([partition, offset]) => ({ topic, partition, offset: String(offset) })),
      );
      // A consumer that is stopping resolves without having committed.
      if (commits === before) throw new Error("the consumer has stopped");
    },
    close: () => client.close(consumer),
  };
}
