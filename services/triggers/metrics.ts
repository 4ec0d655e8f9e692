import { Counter, Gauge, type Registry, Summary } from "prom-client";

/** What one replica knows. The control service exports each trigger's health, which also covers replicas that are gone. */
export function createTriggerMetrics(registry: Registry) {
  const shared = { labelNames: ["project", "trigger"], registers: [registry] };
  const counter = (name: string, help: string): Counter => new Counter({ name: `logicrail_${name}`, help, ...shared });
  const gauge = (name: string, help: string): Gauge => new Gauge({ name: `logicrail_${name}`, help, ...shared });
  return {
    firings: counter("trigger_firings_total", "Executions that a Kafka, schedule or file trigger started"),
    errors: counter("trigger_errors_total", "Failures to reach a trigger's source, and input that it had to pass over"),
    skips: counter("schedule_skipped_total", "Ticks that were skipped because the last execution was still running"),
    delay: gauge("schedule_delay_seconds", "How late the last tick that this replica started was"),
    polls: new Summary({
      name: "logicrail_file_poll_seconds",
      help: "How long a file trigger takes to look through its folders",
      percentiles: [],
      ...shared,
    }),
    lag: gauge("kafka_lag", "Messages past the committed offsets of the partitions that this replica holds"),
  };
}

export type TriggerMetrics = ReturnType<typeof createTriggerMetrics>;
