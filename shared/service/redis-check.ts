import type { Logger } from "pino";
import { Problem } from "../model/problem.ts";
import type { RedisStore } from "../redis/store.ts";

/** Refuses a Redis that may drop keys by itself. It reads INFO, since hosted servers often forbid CONFIG. */
export async function checkRedis(redis: RedisStore, log: Logger): Promise<void> {
  const servers = redis.servers("all").filter(({ status }) => status === "ready");
  const info = (await Promise.all(servers.map((server) => server.info()))).join("\n");
  const policy = /^maxmemory_policy:(?!noeviction)(\S+)/m.exec(info)?.[1];
  if (policy) {
    throw new Problem(
      409,
      `Redis has maxmemory-policy ${policy}, so it may evict accepted work and deployed projects. Set it to noeviction.`,
    );
  }
  if (/^aof_enabled:0/m.test(info)) {
    log.warn(
      "Redis keeps no append-only file, so accepted work is lost if it dies. Set appendonly yes and appendfsync always",
    );
  }
}
