import { hostname, networkInterfaces } from "node:os";
import { unitKey } from "../../redis/keys.ts";
import type { RedisStore } from "../../redis/store.ts";
import type { Settings } from "../../service/settings.ts";
import { withoutBrackets } from "./rule.ts";

// A worker is not told where the other services listen, nor where ClickHouse is, so each process announces what it knows.

const ANNOUNCED = unitKey("servers", "v1");
const RENEW_MS = 60_000;
const LIFETIME_MS = 5 * RENEW_MS;
/** It also speaks the MySQL and PostgreSQL protocols, and HTTP between replicas. */
const OTHER_CLICKHOUSE_PORTS = [9004, 9005, 9009];
const DEFAULT_PORTS: Record<string, number> = { "redis:": 6379, "rediss:": 6379, "http:": 80, "https:": 443 };

export interface NamedServer {
  what: string;
  host: string;
  port: number;
  /** Set if `host` means something only on that machine. */
  machine?: string;
}

export function localAddresses(): string[] {
  return Object.values(networkInterfaces())
    .flatMap((each) => each ?? [])
    .filter(({ internal }) => !internal)
    .map(({ address }) => address);
}

function serverAt(what: string, text: string | undefined): NamedServer[] {
  const url = URL.parse(text ?? "");
  if (!url?.hostname) return [];
  return [{ what, host: withoutBrackets(url.hostname), port: Number(url.port) || (DEFAULT_PORTS[url.protocol] ?? 0) }];
}

function serversIn(settings: Settings): NamedServer[] {
  return [
    ...serverAt("Redis", settings.redisUrl),
    ...serverAt("control port", settings.historyUrl),
    ...serverAt("ClickHouse", settings.clickhouseUrl).flatMap((server) =>
      [server.port, ...OTHER_CLICKHOUSE_PORTS].map((port) => ({ ...server, port })),
    ),
    { what: "control port", host: "127.0.0.1", port: settings.controlPort, machine: hostname() },
  ];
}

/** Every process calls this once its control port listens. Resolves to a function that stops the renewals. */
export async function announceServers(
  { settings, redis }: { settings: Settings; redis: RedisStore },
  controlPort: number,
): Promise<() => void> {
  const isEverywhere = ["0.0.0.0", "::"].includes(settings.host);
  const hosts = isEverywhere ? localAddresses() : [settings.host];
  const servers = [
    ...serversIn({ ...settings, controlPort }),
    ...hosts.map((host) => ({ what: "control port", host, port: controlPort })),
  ];
  async function announce(): Promise<void> {
    const now = Date.now();
    await redis.client.zadd(ANNOUNCED, ...servers.flatMap((server) => [now + LIFETIME_MS, JSON.stringify(server)]));
    await redis.client.zremrangebyscore(ANNOUNCED, 0, now);
  }
  await announce();
  const timer = setInterval(() => announce().catch(() => {}), RENEW_MS).unref();
  return () => clearInterval(timer);
}

/** Gives the platform's servers. While Redis is away it gives those that it last saw. */
export function watchServers({
  settings,
  redis,
}: {
  settings: Settings;
  redis: RedisStore;
}): () => Promise<NamedServer[]> {
  let announced: string[] | undefined;
  return async () => {
    const found = await redis.client.zrangebyscore(ANNOUNCED, Date.now(), "+inf").catch((error) => {
      if (announced) return announced;
      throw error;
    });
    announced = found;
    const all = [...serversIn(settings), ...found.map((text): NamedServer => JSON.parse(text))];
    const redisNodes = "nodes" in redis.client ? redis.client.nodes() : [];
    for (const { options } of redisNodes)
      all.push({ what: "Redis", host: options.host ?? "", port: options.port ?? 0 });
    return all.filter(({ machine }) => machine === undefined || machine === hostname());
  };
}
