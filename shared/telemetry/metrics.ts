import {
  AggregatorRegistry,
  Counter,
  Gauge,
  type MetricObjectWithValues,
  type MetricValue,
  Registry,
} from "prom-client";

/** The values of one process's metrics at one moment, as plain data. */
export type Snapshot = MetricObjectWithValues<MetricValue<string>>[];

/** A metric that cannot be read, as while Redis is away, is left out: the others matter most just then. */
export async function takeSnapshot(registry: Registry, labels: Record<string, string>): Promise<Snapshot> {
  const results = await Promise.allSettled(
    registry.getMetricsAsArray().map(({ name }) => registry.getSingleMetric(name)?.get()),
  );
  return results
    .flatMap((result) => (result.status === "fulfilled" && result.value) || [])
    .map((metric) => ({
      ...metric,
      values: metric.values.map((each) => ({ ...each, labels: { ...each.labels, ...labels } })),
    }));
}

/** Prometheus's text format. */
export const formatSnapshots = (snapshots: Snapshot[]): Promise<string> =>
  AggregatorRegistry.aggregate(snapshots).metrics();

/**
 * A registry with the process's own figures. They are read when it is scraped: prom-client's default metrics keep a
 * timer and a GC observer running, which cost CPU while idle and on the hot path.
 */
export function createMetrics(): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name: `logicrail_process_${name}`,
      help,
      registers: [registry],
      collect() {
        this.set(read());
      },
    });
  const seconds = (name: string, help: string, read: () => number): Counter =>
    new Counter({
      name: `logicrail_process_${name}_seconds_total`,
      help,
      registers: [registry],
      collect() {
        this.reset();
        this.inc(read());
      },
    });

  gauge("resident_memory_bytes", "Resident memory", () => process.memoryUsage.rss());
  gauge("heap_used_bytes", "JavaScript heap in use", () => process.memoryUsage().heapUsed);
  gauge("start_time_seconds", "When the process started", () => Math.round(performance.timeOrigin / 1000));
  seconds("cpu", "User and system CPU time", () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });
  seconds("event_loop_busy", "Time that the event loop was not waiting", () => {
    return performance.eventLoopUtilization().active / 1000;
  });
  return registry;
}
