import { openCatalog } from "../catalog/open.ts";
import { createHistoryClient } from "../history/client.ts";
import { openQueue } from "../queue/open.ts";
import { connectRedis } from "../redis/store.ts";
import { openTracing } from "../telemetry/tracing.ts";
import { checkRedis } from "./redis-check.ts";
import type { ServiceContext } from "./service.ts";
import { CLUSTER_SHARDS } from "./settings.ts";

export type OwnParts = Pick<ServiceContext, "settings" | "log" | "metrics" | "controlServer">;

/** Adds the stores to what a process has of its own. It waits for Redis, however long that takes. */
export async function createContext(own: OwnParts): Promise<ServiceContext & { close(): Promise<void> }> {
  const { log, metrics, controlServer } = own;
  const redis = await connectRedis({ url: own.settings.redisUrl, log });
  const spreads = redis.client.isCluster && own.settings.hasDefaultShards;
  const settings = spreads ? { ...own.settings, shards: CLUSTER_SHARDS } : own.settings;
  await checkRedis(redis, log);
  const history = createHistoryClient({ redis, url: () => settings.historyUrl ?? controlServer.listeningOrigin });
  const [catalog, queue, tracing] = await Promise.all([
    openCatalog({ redis, log }),
    openQueue({ redis, settings, history, log, metrics }),
    openTracing(settings, log),
  ]);
  if (tracing) queue.submit = tracing.traceSubmit(queue.submit);
  return {
    ...own,
    settings,
    tracing,
    redis,
    catalog,
    queue,
    history,
    async close() {
      await Promise.all([queue.close(), catalog.close()]);
      redis.close();
      await tracing?.close();
    },
  };
}
