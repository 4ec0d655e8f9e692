// Executions that a task starts are opened by the very step that records their cause, in their parent's shard. So each
// starts once, however often the task runs.

import { processNode } from "../../shared/lineage/nodes.ts";
import type { Plan } from "../../shared/model/execution.ts";
import type { Payload } from "../../shared/model/payload.ts";
import { Problem } from "../../shared/model/problem.ts";
import { settingName } from "../../shared/model/setting-name.ts";
import { createEntry, type Entry } from "../../shared/queue/entry.ts";
import { packJobs } from "../../shared/queue/jobs.ts";
import type { NewJob } from "../../shared/queue/ledger.ts";
import type { HeldTask } from "./parts.ts";

export function createOffspring(
  { held, process, span }: HeldTask,
  plan: Plan,
  payload: Payload,
  awaited = false,
): Entry {
  const { id: parentId, depth = 0 } = held.entry.execution;
  const source = processNode(held.release.project, process.name);
  const submission = { plan, payload, parentId, depth: depth + 1, source, awaited, trace: span?.headers };
  return createEntry(submission, held.batch.line.shard, held.worker.redis.instanceId);
}

/** Why the task may start no execution of that plan now, if so. */
export function offspringRefusal({ held }: HeldTask, plan: Plan): Problem | undefined {
  const { settings, queue } = held.worker;
  if ((held.entry.execution.depth ?? 0) >= settings.maxDepth) {
    const limit = settingName("maxDepth");
    const reason = `Executions have started each other ${settings.maxDepth} deep, which is the limit (${limit}).`;
    return new Problem(508, reason, { limit });
  }
  return queue.working.pressure.lineRefusal(queue.working.lines.of(plan, held.batch.line.shard));
}

export function packOffspring({ held }: HeldTask, plan: Plan, entries: Entry[], delayMs = 0): NewJob[] {
  return packJobs(held.worker.queue.working.lines.of(plan, held.batch.line.shard), entries, delayMs);
}
