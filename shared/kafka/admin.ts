import { causeOf, openClient } from "./client.ts";
import type { Cluster } from "./cluster.ts";

export interface PartitionOffsets {
  partition: number;
  /** The oldest message that is kept, and the one that will be written next. */
  low: number;
  high: number;
  committed: number | undefined;
}

export interface Admin {
  countBrokers(): Promise<number>;
  offsets(topic: string, groupId: string): Promise<PartitionOffsets[]>;
  close(): Promise<void>;
}

/** Only asks, and needs no more rights than a consumer of the topic has. */
export function openAdmin(cluster: Cluster): Admin {
  const client = openClient(cluster);
  const admin = client.kafka.admin();

  let forgetting: Promise<unknown> | undefined;

  async function ask<Answer>(question: () => Promise<Answer>, topic?: string): Promise<Answer> {
    try {
      await forgetting;
      await admin.connect();
      return await question();
    } catch (error) {
      // kafkajs would go on asking a partition's former leader for five minutes.
      forgetting = admin.disconnect().catch(() => {});
      throw causeOf(error, topic);
    }
  }

  return {
    countBrokers: () => ask(async () => (await admin.describeCluster()).brokers.length),
    offsets: (topic, groupId) =>
      ask(async () => {
        const [group] = await admin.fetchOffsets({ groupId, topics: [topic] });
        const commits = new Map(group?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
        return (await admin.fetchTopicOffsets(topic)).map(({ partition, low, high }) => {
          const committed = commits.get(partition) ?? -1;
          return { partition, low: Number(low), high: Number(high), committed: committed < 0 ? undefined : committed };
        });
      }, topic),
    close: () => client.close(admin),
  };
}
