import { ROUND_MS, SKIPPED } from "../../sdk/wall.ts";
import { type Entry, type Isolate, isTimeout } from "./isolate.ts";
import type { Run } from "./run.ts";

// Waking an isolate's thread, and being woken by it, costs several times what a brief slice does. So the calls of all
// runs that are ready are queued together. Each is still one call for one task, with that task's own time limit.

const MAX_CALLS = 128;
/** A shorter wait for the isolate is ordinary scheduling, and counts against the task's time. */
const HELD_UP_MS = 10;

/** One run's part in a round. */
export interface Slice {
  run: Run;
  /** Those that the isolate has not taken. */
  entries: Entry[];
  limitMs: number;
  elapsedMs: number;
  hasRun: boolean;
  hasTimedOut: boolean;
  /** A call throws a copy of the first rejection that its microtasks left unhandled. */
  unhandled?: { reason: unknown };
}

/** A run's clock stops while it waits for the isolate, so that a neighbour's loop does not time it out. */
export function makeUpFor(run: Run, waitedMs: number): void {
  if (waitedMs > HELD_UP_MS) run.deadline += waitedMs;
}

/** Takes runs out of `ready`, in order, with what is in their inboxes. */
export function takeRound(ready: Set<Run>, time: number): Slice[] {
  const slices: Slice[] = [];
  let room = MAX_CALLS;
  for (const run of ready) {
    ready.delete(run);
    makeUpFor(run, time - run.readySince);
    run.isInRound = true;
    const entries = run.inbox.splice(0, room);
    const limitMs = Math.max(1, Math.ceil(run.deadline - time));
    slices.push({ run, entries, limitMs, elapsedMs: 0, hasRun: false, hasTimedOut: false });
    room -= entries.length;
    // A call that is stopped leaves its rejections to the next, so it must be the last or outlast the round.
    if (room === 0 || limitMs < 2 * ROUND_MS) break;
  }
  return slices;
}

/** Fills in how each slice went. `onTurn` hears which one computes. It returns early if the isolate ends. */
export async function playRound(isolate: Isolate, slices: Slice[], onTurn: (slice: Slice) => void): Promise<void> {
  const calls = slices.map(({ entries, limitMs }) =>
    entries.map((entry) => isolate.enter(entry, limitMs).catch((reason) => ({ reason }))),
  );
  let isOver = false;
  let time = performance.now();
  let cpuMs = isolate.cpuMs;
  for (const [index, slice] of slices.entries()) {
    if (!isOver) onTurn(slice);
    for (const call of calls[index] ?? []) {
      const outcome = (await call) as typeof SKIPPED | Slice["unhandled"];
      if (outcome && isolate.isDisposed) return;
      isOver ||= outcome === SKIPPED;
      if (isOver) continue;
      slice.hasRun = true;
      slice.entries.shift();
      if (typeof outcome !== "object") continue;
      slice.unhandled ??= outcome;
      isOver = isTimeout(outcome.reason) && performance.now() > slice.run.deadline - HELD_UP_MS;
      slice.hasTimedOut = isOver;
    }
    const [timeBefore, cpuBefore] = [time, cpuMs];
    time = performance.now();
    cpuMs = isolate.cpuMs;
    slice.elapsedMs = time - timeBefore;
    slice.run.computeMs += cpuMs - cpuBefore;
  }
}
