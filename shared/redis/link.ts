import type { Cluster, Redis, RedisOptions } from "ioredis";

/** The connections to one server, or to a cluster. */
export interface Link {
  client: Redis | Cluster;
  subscriber: Redis | Cluster;
  /** The servers that take writes, or with "all" their replicas too. */
  servers(role: "master" | "all"): Redis[];
  /** Whether the server of that key is connected; with no key, any that takes writes. */
  isReady(key?: string): boolean;
}

export interface LinkEvents {
  failed(error: Error): void;
  /** Commands and subscriptions work, for the first time or again. */
  ready(): void;
}

export const retryDelay = (failures: number): number => Math.min(failures * 20, 250);

/** A command fails at once while its server is away, and is never sent twice. */
export const CONNECTION = {
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  // A Redis that is frozen or cut off closes no connection.
  socketTimeout: 5_000,
} satisfies RedisOptions;
