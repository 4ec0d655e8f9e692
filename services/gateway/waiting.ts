import type { Socket } from "node:net";
import type { Outcome } from "../../shared/model/execution.ts";
import type { Queue } from "../../shared/queue/queue.ts";

const SLICE_MS = 1_000;

/** Waits for executions on behalf of callers, and stops when a caller has gone or the gateway must. */
export interface Waiting {
  /** The outcome at the end, or the latest known after `waitMs`. The execution was accepted, so this never rejects. */
  wait(known: Outcome, waitMs: number, socket: Socket, kind: "call" | "poll"): Promise<Outcome>;
  /** Polls are answered at once, and sync calls get this much longer. */
  wrapUp(withinMs: number): void;
}

export function createWaiting(queue: Queue): Waiting {
  const endBy = { call: Number.POSITIVE_INFINITY, poll: Number.POSITIVE_INFINITY };
  return {
    async wait(known, waitMs, socket, kind) {
      const deadline = Date.now() + waitMs;
      let outcome = known;
      for (let leftMs = waitMs; leftMs > 0 && outcome.completedAt === undefined && !socket.destroyed; ) {
        try {
          const latest = await queue.outcome(known.execution.id, Math.min(leftMs, SLICE_MS));
          // History has erased it, or let it expire.
          if (!latest) break;
          outcome = latest;
        } catch {
          await new Promise((resume) => setTimeout(resume, 100));
        }
        leftMs = Math.min(deadline, endBy[kind]) - Date.now();
      }
      return outcome;
    },
    wrapUp(withinMs) {
      endBy.poll = 0;
      endBy.call = Date.now() + withinMs;
    },
  };
}
