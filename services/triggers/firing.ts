import { setTimeout as sleep } from "node:timers/promises";
import type { Plan } from "../../shared/model/execution.ts";
import type { Problem } from "../../shared/model/problem.ts";
import type { ShortenClaims } from "../../shared/queue/claims.ts";
import type { Queue, Receipt, Submission } from "../../shared/queue/queue.ts";
import type { Monitor } from "./monitor.ts";

/** An occurrence stays claimed through any outage shorter than this, even one in which nothing runs. */
const CLAIM_MS = 30 * 86_400_000;
/** Once its source has moved on, only a replica that lags behind can offer it again. */
const LINGER_MS = 60_000;

/** Something that happened. `name` is the same for it on every replica and after every restart. */
export interface Occurrence extends Pick<Submission, "payload" | "key" | "source" | "awaited"> {
  name: string;
}

export interface Firing {
  /** Starts its execution, or finds the one that it started before. While the queue is full, or briefly away, it waits. */
  fire(occurrence: Occurrence, signal: AbortSignal): Promise<Receipt>;
  /** Frees the memory that names take. Call it once the source will not offer them again. */
  passed(names: string[]): Promise<void>;
}

export function createFiring(parts: {
  queue: Queue;
  shortenClaims: ShortenClaims;
  monitor: Monitor;
  plan(): Plan;
}): Firing {
  const { queue, shortenClaims, monitor, plan } = parts;
  return {
    async fire({ name, payload, key, source, awaited }, signal) {
      const dedupe = { key: name, ttlMs: CLAIM_MS };
      for (let awayMs = 0; ; ) {
        signal.throwIfAborted();
        try {
          const receipt = await queue.submit({ plan: plan(), payload, key, source, awaited, dedupe });
          monitor.recover("queue");
          if (!receipt.duplicate) monitor.fired(receipt.id);
          return receipt;
        } catch (error) {
          const { retryAfter, limit } = (error as Problem).extra ?? {};
          // Cut off from Redis any longer, it could offer what another replica has fired and passed meanwhile.
          if (retryAfter === undefined || awayMs > LINGER_MS / 2) throw error;
          awayMs = limit ? 0 : awayMs + retryAfter * 1000;
          monitor.suffer("queue", error);
          await sleep(retryAfter * 1000);
        }
      }
    },
    passed: (names) => shortenClaims(plan().trigger.id, names, LINGER_MS),
  };
}
