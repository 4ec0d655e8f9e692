import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { Attempt, Execution, Outcome } from "../../shared/model/execution.ts";
import type { Slots } from "./slots.ts";

const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300, 1800];

export interface WorkerMetrics {
  started(execution: Execution): void;
  attempted(project: string, process: string, attempt: Attempt): void;
  rerun(cause: "retry" | "lost", count?: number): void;
  ended(outcome: Outcome): void;
}

export function createWorkerMetrics(registry: Registry, slots: Slots): WorkerMetrics {
  const registers = [registry];
  const executions = new Counter({
    name: "logicrail_executions_total",
    help: "Executions that this worker ended",
    labelNames: ["project", "trigger_type", "status"],
    registers,
  });
  const tasks = new Counter({
    name: "logicrail_tasks_total",
    help: "Attempts of tasks, by how they ended",
    labelNames: ["project", "process", "status"],
    registers,
  });
  const durations = new Histogram({
    name: "logicrail_task_duration_seconds",
    help: "Run time of each attempt",
    labelNames: ["project", "process"],
    buckets: SECONDS,
    registers,
  });
  const waits = new Histogram({
    name: "logicrail_queue_wait_seconds",
    help: "Time from acceptance to a worker, for the oldest execution of each batch",
    labelNames: ["project", "lane"],
    buckets: SECONDS,
    registers,
  });
  const reruns = new Counter({
    name: "logicrail_task_reruns_total",
    help: "Tasks that ran again: for a retry, or because their worker or isolate was lost",
    labelNames: ["cause"],
    registers,
  });
  new Gauge({
    name: "logicrail_worker_tasks",
    help: "Slots in use",
    registers,
    collect() {
      this.set(slots.held());
    },
  });

  return {
    started: ({ plan, createdAt }) =>
      waits.observe({ project: plan.project, lane: plan.lane }, (Date.now() - createdAt) / 1000),
    attempted(project, process, { status, durationMs }) {
      tasks.inc({ project, process, status });
      durations.observe({ project, process }, durationMs / 1000);
    },
    rerun: (cause, count = 1) => reruns.inc({ cause }, count),
    ended: ({ execution: { plan }, status }) =>
      executions.inc({ project: plan.project, trigger_type: plan.trigger.type, status }),
  };
}
