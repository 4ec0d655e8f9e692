import { setTimeout as sleep } from "node:timers/promises";
import type { Outcome } from "../../../shared/model/execution.ts";
import type { Receipt } from "../../../shared/queue/queue.ts";
import type { Watch } from "../watch.ts";

const WAIT_MS = 30_000;
const RETRY_MS = 1_000;
/** After a takeover thousands of messages are repeats, and history may have to be asked about each. */
const LOOKUPS_AT_ONCE = 64;

/** Waits for an execution's end. Gives nothing if it had ended before and its outcome is not needed, or not kept. */
export type AwaitEnding = (receipt: Receipt, signal: AbortSignal) => Promise<Outcome | undefined>;

export function createAwaitEnding({ trigger, context: { queue }, monitor }: Watch<"kafka">): AwaitEnding {
  const needsOutcome = Boolean(trigger.resultTopic ?? trigger.deadLetterTopic);
  const lookups: Promise<unknown>[] = [];
  let turn = 0;

  function lookUp(id: string, signal: AbortSignal): Promise<Outcome | undefined> {
    turn = (turn + 1) % LOOKUPS_AT_ONCE;
    const found = Promise.resolve(lookups[turn]).then(() => {
      signal.throwIfAborted();
      return needsOutcome ? queue.outcome(id) : queue.read(id);
    });
    lookups[turn] = found.catch(() => {});
    return found;
  }

  return async ({ id, duplicate }, signal) => {
    for (let mayHaveEnded = duplicate; ; ) {
      try {
        const outcome = await (mayHaveEnded ? lookUp(id, signal) : queue.outcome(id, WAIT_MS));
        if (mayHaveEnded) monitor.recover("queue");
        if (!outcome && !mayHaveEnded) break;
        if (!outcome || outcome.completedAt) return outcome;
        mayHaveEnded = false;
      } catch (error) {
        signal.throwIfAborted();
        monitor.suffer("queue", error);
        mayHaveEnded = true;
        await sleep(RETRY_MS);
      }
      signal.throwIfAborted();
    }
    // The consumer starts again at its committed offsets, and so offers the message anew.
    throw new Error(`The queue lost the execution ${id}, as in a failover of Redis`);
  };
}
