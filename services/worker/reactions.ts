// Event and failure triggers. They fire here, and not in a service of their own, so that they share a step with their cause.

import type { FinishedExecution, TaskEvents } from "../../shared/journal/record.ts";
import { toStoredEvent } from "../../shared/lineage/stored-event.ts";
import { AUTOMATIC_EVENT_TYPE, type EmittedEvent } from "../../shared/model/event.ts";
import type { TaskError } from "../../shared/model/execution.ts";
import { taskIdOf } from "../../shared/model/ids.ts";
import { createPayload } from "../../shared/model/payload.ts";
import type { Release, Trigger, TriggerOf } from "../../shared/model/release.ts";
import { matchesWildcard } from "../../shared/model/wildcard.ts";
import type { NewJob } from "../../shared/queue/ledger.ts";
import { planOf, processOf } from "../../shared/queue/plan.ts";
import { fail, progressOf } from "../../shared/queue/progress.ts";
import { createOffspring, offspringRefusal, packOffspring } from "./offspring.ts";
import type { Held, HeldTask } from "./parts.ts";

export interface Reactions {
  jobs: NewJob[];
  refused: FinishedExecution[];
}

type Failed = { error?: TaskError };
type Reacting = TriggerOf<"event" | "failure">;

const reactingByRelease = new WeakMap<Release, Reacting[]>();

function reactingTriggers(release: Release): Reacting[] {
  let triggers = reactingByRelease.get(release);
  if (!triggers) {
    const reacts = (trigger: Trigger): trigger is Reacting => trigger.type === "event" || trigger.type === "failure";
    triggers = release.triggers.filter(reacts).filter(({ enabled }) => enabled);
    reactingByRelease.set(release, triggers);
  }
  return triggers;
}

function hears({ label = "*", source = "*", target = "*" }: TriggerOf<"event">, event: EmittedEvent): boolean {
  return (
    event.type !== AUTOMATIC_EVENT_TYPE &&
    matchesWildcard(label, event.label) &&
    matchesWildcard(source, event.source) &&
    matchesWildcard(target, event.target)
  );
}

function causesFor(trigger: Reacting, task: HeldTask, emitted?: TaskEvents, failed?: Failed): object[] {
  if (trigger.type === "event") {
    return emitted?.events.filter((each) => hears(trigger, each)).map((each) => toStoredEvent(emitted, each)) ?? [];
  }
  const { name } = task.process;
  const watches = trigger.of?.includes(name) ?? !trigger.processes.some(({ process }) => process === name);
  if (!failed || !watches) return [];
  return [{ executionId: task.held.entry.execution.id, taskId: task.id, process: name, error: failed.error }];
}

/**
 * The executions that today's triggers start for these events and this last, failed attempt. One that a limit forbids
 * is recorded as failed, so that it shows in history and can be replayed.
 */
export function react(task: HeldTask, emitted?: TaskEvents, failed?: Failed): Reactions | undefined {
  const { catalog, queue } = task.held.worker;
  const release = catalog.releases().get(task.held.release.project);
  if (!release || reactingTriggers(release).length === 0) return undefined;

  const reactions: Reactions = { jobs: [], refused: [] };
  for (const trigger of reactingTriggers(release)) {
    const plan = planOf(release, trigger);
    const causes = causesFor(trigger, task, emitted, failed);
    const entries = causes.map((cause) => createOffspring(task, plan, createPayload("event", cause)));
    const refusal = offspringRefusal(task, plan);
    if (!refusal) reactions.jobs.push(...packOffspring(task, plan, entries));
    else {
      const error = { name: "LimitError", message: refusal.message };
      for (const entry of entries) {
        queue.countRefusal(refusal);
        reactions.refused.push(fail(entry, progressOf(plan), { status: "error", error }));
      }
    }
  }
  return reactions;
}

/** For an execution that a worker gives up on: each task that has not ended fails with this error. */
export function reactToAbandoning(held: Held, error: TaskError): Reactions {
  const { id, plan } = held.entry.execution;
  const all = plan.tasks.flatMap(({ process }, position) => {
    if (held.progress.tasks[position]?.outcome) return [];
    const task = { held, position, id: taskIdOf(id, position), process: processOf(held.release, process.name) };
    return react(task, undefined, { error }) ?? [];
  });
  return { jobs: all.flatMap(({ jobs }) => jobs), refused: all.flatMap(({ refused }) => refused) };
}
