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

  const ask = <Answer>(question: () => Promise<Answer>): Promise<Answer> =>
    admin
      .connect()
      .then(question)
      .catch((error) => Promise.reject(causeOf(error)));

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
      }),
    close: () => client.close(admin),
  };
}
