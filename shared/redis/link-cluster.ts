import { setTimeout as sleep } from "node:timers/promises";
import slotOf from "cluster-key-slot";
import { Cluster, type Redis } from "ioredis";
import type { RedisAddress } from "./address.ts";
import { CONNECTION, type Link, type LinkEvents, retryDelay } from "./link.ts";
import { waitForReplicas } from "./replicas.ts";

/** Redirects and lost connections show most changes of the cluster sooner. */
const REFRESH_MS = 10_000;
const SETTLE_MS = 50;

export function linkCluster({ seeds, access }: RedisAddress, events: LinkEvents): Link {
  const client = new Cluster(seeds, {
    redisOptions: { ...access, ...CONNECTION },
    enableOfflineQueue: false,
    retryDelayOnFailover: 0,
    retryDelayOnClusterDown: 0,
    clusterRetryStrategy: retryDelay,
    clusterNodeRetryStrategy: retryDelay,
    slotsRefreshInterval: REFRESH_MS,
    shardedSubscribers: true,
    shardedSubscriberHealthCheckInterval: CONNECTION.socketTimeout,
    // Keeps a seed's name, which TLS checks and whose address may change.
    dnsLookup: (name, done) => done(null, name),
  });
  const isConnected = (server: Redis | undefined): boolean => server?.status === "ready";
  const primaries = (): Redis[] => client.nodes("master");

  let settling = false;
  async function settle(): Promise<void> {
    if (settling) return;
    settling = true;
    while (client.status !== "end" && !(client.status === "ready" && primaries().every(isConnected)))
      await sleep(SETTLE_MS);
    settling = false;
    if (client.status === "ready") events.ready();
  }

  client.on("+node", (server: Redis) => {
    waitForReplicas(server, { inCluster: true });
    // Otherwise its first command connects it, and those that follow are refused meanwhile.
    process.nextTick(() => server.status === "wait" && server.connect().catch(() => {}));
  });
  client.on("node error", (error: Error) => {
    events.failed(error);
    if (client.status === "ready") client.refreshSlotsCache();
    void settle();
  });
  // Its own errors only sum up those of its nodes.
  client.on("error", () => {});
  client.on("ready", settle).on("subscribersReady", settle);

  return {
    client,
    subscriber: client,
    servers: (role) => client.nodes(role),
    isReady(key) {
      if (client.status !== "ready") return false;
      if (key === undefined) return primaries().some(isConnected);
      const [address] = client.slots[slotOf(key)] ?? [];
      return isConnected(primaries().find(({ options }) => `${options.host}:${options.port}` === address));
    },
  };
}
