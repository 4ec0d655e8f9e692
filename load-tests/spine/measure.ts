import { setTimeout as sleep } from "node:timers/promises";
import { type LoadResult, load } from "../harness/load.ts";
import type { Contender } from "../peers/contender.ts";

const CONNECTIONS = 64;
const POLL_MS = 200;
const DRAIN_LIMIT_MS = 300_000;

/** A contender's runs so far. */
export interface Score {
  contender: Contender;
  /** Every request that it accepted, warm-up included. */
  accepted: number;
  crowded: LoadResult[];
  alone: LoadResult[];
  background?: { acceptedPerSecond: number; finishedPerSecond: number };
}

export async function runSync(score: Score, seconds: number, connections = CONNECTIONS): Promise<LoadResult> {
  const result = await load(score.contender.sync, { connections, seconds });
  score.accepted += result.replies;
  return result;
}

/** Submits for `seconds`, then waits until all of it has finished. */
export async function runBackground(score: Score, seconds: number): Promise<void> {
  const { background, name } = score.contender;
  if (!background) return;
  const result = await load(background.target, { connections: CONNECTIONS, seconds, mayRefuse: true });
  const submittedAt = performance.now();
  score.accepted += result.replies;
  while ((await background.finished()) < score.accepted) {
    if (performance.now() - submittedAt > DRAIN_LIMIT_MS) throw new Error(`${name} did not finish what it accepted`);
    await sleep(POLL_MS);
  }
  const allSeconds = result.seconds + (performance.now() - submittedAt) / 1000;
  score.background = { acceptedPerSecond: result.perSecond, finishedPerSecond: result.replies / allSeconds };
}
