import type { ServiceContext } from "../../shared/service/service.ts";
import { type HealthRecord, REPORT_MS, REPORTS_KEY, type Report } from "../../shared/triggers/health.ts";
import { stateKeys } from "../../shared/triggers/state.ts";
import { createTriggerMetrics } from "./metrics.ts";
import { Monitor } from "./monitor.ts";

/** Changes are gathered this long, so that a busy trigger costs a few writes a second. */
const GATHER_MS = 100;

/** Writes this replica's health to Redis. With no trigger to report on, it has no timer. */
export interface Reporter {
  add(triggerId: string, labels: { project: string; trigger: string }): Monitor;
  remove(triggerId: string): Promise<void>;
}

export function createReporter({ redis, log, metrics: registry }: ServiceContext): Reporter {
  const metrics = createTriggerMetrics(registry);
  const monitors = new Map<string, Monitor>();
  const changed = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  let isSoon = false;

  const flush = (id: string): Promise<void> | undefined =>
    monitors.get(id)?.flush((record: HealthRecord) => {
      const fields = Object.entries(record).flatMap(([name, value]) => [name, JSON.stringify(value)]);
      return redis.client.hset(stateKeys(id).health, ...fields);
    });

  function writeReport(): Promise<unknown> {
    if (monitors.size === 0) return redis.client.hdel(REPORTS_KEY, redis.instanceId);
    const report: Report = { at: Date.now(), conditions: {} };
    for (const [id, { condition }] of monitors) if (condition) report.conditions[id] = condition;
    return redis.client.hset(REPORTS_KEY, redis.instanceId, JSON.stringify(report));
  }

  function write(): void {
    isSoon = false;
    timer = monitors.size > 0 ? setTimeout(write, REPORT_MS).unref() : undefined;
    for (const id of changed) flush(id)?.catch(() => changed.add(id));
    changed.clear();
    writeReport().catch(() => {});
  }

  function writeSoon(delayMs: number): void {
    if (isSoon) return;
    isSoon = true;
    clearTimeout(timer);
    timer = setTimeout(write, delayMs).unref();
  }
  redis.onReconnect(() => writeSoon(0));

  return {
    add(id, labels) {
      function onChange(): void {
        changed.add(id);
        writeSoon(GATHER_MS);
      }
      const monitor = new Monitor({ labels, log, metrics, onChange });
      monitors.set(id, monitor);
      writeSoon(0);
      return monitor;
    },
    async remove(id) {
      await flush(id)?.catch(() => {});
      monitors.get(id)?.removeMetrics();
      monitors.delete(id);
      if (monitors.size > 0) writeSoon(GATHER_MS);
      else await writeReport().catch(() => {});
    },
  };
}
