import { Counter, Histogram, type Registry } from "prom-client";

export type CountCall = (type: string, call: string, durationMs: number, failed: boolean) => void;

/** Labels hold only the agent types and calls that the product defines, never a name that a user chose. */
export function createCallMetrics(registry: Registry): CountCall {
  const registers = [registry];
  const labelNames = ["type", "call"];
  const failures = new Counter({
    name: "logicrail_agent_call_failures_total",
    help: "Agent calls that failed",
    labelNames,
    registers,
  });
  const durations = new Histogram({
    name: "logicrail_agent_call_duration_seconds",
    help: "How long agent calls took, failed ones included",
    labelNames,
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
    registers,
  });
  return (type, call, durationMs, failed) => {
    durations.observe({ type, call }, durationMs / 1000);
    if (failed) failures.inc({ type, call });
  };
}
