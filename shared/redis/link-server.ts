import { Redis, type RedisOptions } from "ioredis";
import { CONNECTION, type Link, type LinkEvents, retryDelay } from "./link.ts";
import { waitForReplicas } from "./replicas.ts";

export function linkServer(options: RedisOptions, events: LinkEvents): Link {
  const client = new Redis({
    ...options,
    ...CONNECTION,
    enableOfflineQueue: false,
    retryStrategy: retryDelay,
    // After a failover the same name leads to the new primary.
    reconnectOnError: ({ message }) => /\bREADONLY /.test(message),
  });
  const subscriber = client.duplicate();
  // Nothing can take over a Unix socket's address, so its replicas are not worth a wait.
  if (!options.path) waitForReplicas(client, { inCluster: false });

  for (const connection of [client, subscriber]) {
    connection.on("error", events.failed);
    connection.on("ready", () => {
      // The ping's reply comes after those of the renewed subscriptions.
      if (client.status === "ready" && subscriber.status === "ready") subscriber.ping().then(events.ready, () => {});
    });
  }
  return { client, subscriber, servers: () => [client], isReady: () => client.status === "ready" };
}
