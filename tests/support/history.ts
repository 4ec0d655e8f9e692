import { start } from "../../services/history/index.ts";
import { createHistoryClient, type HistoryClient } from "../../shared/history/client.ts";
import { connectRedis, type RedisStore } from "../../shared/redis/store.ts";
import { createControlServer } from "../../shared/service/control-server.ts";
import type { Service, ServiceContext } from "../../shared/service/service.ts";
import { readSettings } from "../../shared/service/settings.ts";
import { createMetrics } from "../../shared/telemetry/metrics.ts";
import { silentLog } from "./log.ts";

export interface RunningHistory extends Service, Pick<ServiceContext, "metrics" | "controlServer"> {
  history: HistoryClient;
  redis: RedisStore;
}

/** The history service alone, in this process. `env` needs the URLs of Redis and ClickHouse. */
export async function startHistory(env: Record<string, string>): Promise<RunningHistory> {
  const settings = readSettings(env);
  const redis = await connectRedis({ url: settings.redisUrl, log: silentLog });
  const controlServer = createControlServer({ log: silentLog });
  const metrics = createMetrics();
  const service = await start({ settings, log: silentLog, metrics, redis, controlServer } as ServiceContext);
  const url = await controlServer.listen({ host: "127.0.0.1", port: 0 });
  return {
    ...service,
    url,
    redis,
    metrics,
    controlServer,
    history: createHistoryClient({ redis, url: () => url }),
    async stop() {
      await service.stop();
      await controlServer.close();
      redis.close();
    },
  };
}
