import { Gauge } from "prom-client";
import type { Backlog } from "../queue/queue.ts";
import type { ServiceContext } from "./service.ts";

/** Figures of the whole installation, read from Redis at each scrape. Every replica that exposes them gives the same. */
export function exposeStoreMetrics({ metrics, queue, redis }: ServiceContext): void {
  let reading: Promise<Backlog[]> | undefined;
  const readBacklogs = (): Promise<Backlog[]> => (reading ??= queue.backlogs().finally(() => (reading = undefined)));

  const perTrigger = (name: string, help: string, read: (backlog: Backlog) => number): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: ["project", "trigger", "trigger_type"],
      registers: [metrics],
      async collect() {
        const backlogs = await readBacklogs();
        this.reset();
        for (const each of backlogs) this.labels(each.project, each.trigger.name, each.trigger.type).set(read(each));
      },
    });
  perTrigger("logicrail_backlog", "Executions that were accepted and have not ended", ({ count }) => count);
  perTrigger(
    "logicrail_backlog_age_seconds",
    "Age of the oldest of them",
    ({ oldestAt }) => (Date.now() - oldestAt) / 1000,
  );

  const perPrimary = (name: string, help: string, section: string, read: (info: string) => number): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: ["node"],
      registers: [metrics],
      async collect() {
        const servers = redis.servers("master");
        const infos = await Promise.all(servers.map((server) => server.info(section)));
        this.reset();
        for (const [index, { options }] of servers.entries())
          this.labels(options.path ? "socket" : `${options.host}:${options.port}`).set(read(infos[index] as string));
      },
    });
  const field = (name: string) => (info: string) => Number(new RegExp(`^${name}:(\\d+)`, "m").exec(info)?.[1] ?? 0);
  perPrimary("logicrail_redis_memory_bytes", "Memory that each primary of Redis uses", "memory", field("used_memory"));
  perPrimary("logicrail_redis_memory_limit_bytes", "Its maxmemory, or 0 if it has none", "memory", field("maxmemory"));
  perPrimary(
    "logicrail_redis_replicas",
    "Replicas that follow it",
    "replication",
    (info) => info.match(/state=online/g)?.length ?? 0,
  );
}
