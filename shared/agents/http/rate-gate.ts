import { setTimeout as sleep } from "node:timers/promises";
import type { Rate } from "../../model/units.ts";
import type { RateLimiter } from "../../rate-limit/limiter.ts";
import { createWaitingLine } from "../waiting-line.ts";

/** Requests take uneven times to arrive, and the limit is meant to hold as the server counts. */
const MARGIN = 0.05;
const LARGEST_MARGIN_MS = 1000;

/** Resolves when a request may be sent. Those that wait in one process share their trips to Redis, and go in order. */
export function createRateGate(
  limiter: RateLimiter,
  key: string,
  { count, perMs }: Rate,
): (signal: AbortSignal) => Promise<void> {
  const rate = { count, perMs: perMs + Math.ceil(Math.min(perMs * MARGIN, LARGEST_MARGIN_MS)) };
  const line = createWaitingLine<void>();
  let isServing = false;

  async function serve(): Promise<void> {
    isServing = true;
    while (line.length > 0) {
      try {
        const { granted, waitMs } = await limiter.take(key, rate, line.length);
        for (let given = 0; given < granted; given++) line.next()?.resolve();
        if (waitMs > 0) await sleep(waitMs, undefined, { ref: false });
      } catch {
        // Redis is away. Requests wait for it, up to their tasks' deadlines, and so never pass the limit.
        await sleep(250, undefined, { ref: false });
      }
    }
    isServing = false;
  }

  return (signal) => {
    const turn = line.join(signal);
    if (!isServing) void serve();
    return turn;
  };
}
