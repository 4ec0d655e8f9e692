import type { Agents } from "../../shared/agents/agents.ts";
import type { DataProcess, Release } from "../../shared/model/release.ts";
import type { Batch } from "../../shared/queue/batch.ts";
import type { Entry } from "../../shared/queue/entry.ts";
import type { Progress } from "../../shared/queue/progress.ts";
import type { AttemptRequest, RunningAttempt } from "../../shared/sandbox/task.ts";
import type { ServiceContext } from "../../shared/service/service.ts";
import type { AttemptSpan } from "../../shared/telemetry/tracing.ts";
import type { WorkerMetrics } from "./metrics.ts";
import type { Permits } from "./permits.ts";
import type { Seat } from "./slots.ts";

export interface WorkerParts
  extends Pick<ServiceContext, "settings" | "log" | "redis" | "catalog" | "queue" | "tracing"> {
  sandbox: { run(request: AttemptRequest): RunningAttempt };
  agents: Agents;
  permits: Permits;
  metrics: WorkerMetrics;
}

/** An execution in this worker's hands. */
export interface Held {
  worker: WorkerParts;
  batch: Batch;
  release: Release;
  entry: Entry;
  progress: Progress;
  seat: Seat;
}

export interface HeldTask {
  held: Held;
  position: number;
  id: string;
  process: DataProcess;
  span?: AttemptSpan;
}
