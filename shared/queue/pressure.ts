import { setTimeout as sleep } from "node:timers/promises";
import type { Limits } from "../model/limits.ts";
import { Problem } from "../model/problem.ts";
import { settingName } from "../model/setting-name.ts";
import { formatDuration, formatSize } from "../model/units.ts";
import { shardKeys } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import type { Line } from "./lines.ts";
import { prefixesOf } from "./prefixes.ts";

const PROBE_MS = 100;
/** A few calls that wait long are no overload: a worker may be restarting. */
const CROWD = 100;

export interface Load {
  count: number;
  bytes: number;
  /** When the next job in the line was added. */
  waitingSince?: number;
}

/**
 * Knows which bounds have been reached. Each write reports the load that it left behind; while a bound holds, new work
 * is refused here, without a trip to Redis, and a probe watches for room. So a bound can be passed by the writes in flight.
 */
export interface Pressure {
  noteLoad(line: Line, load: Load): void;
  noteJournal(shard: number, bytes: number): void;
  /** Why the line takes no more executions, if it does not. */
  lineRefusal(line: Line): Problem | undefined;
  /** Why nothing more should be accepted or run in the shard, if so. */
  journalRefusal(shard: number): Problem | undefined;
}

function refusal(status: number, limit: keyof Limits, reason: string): Problem {
  const setting = settingName(limit);
  return new Problem(status, `${reason} (${setting}). Try again shortly.`, { retryAfter: 1, limit: setting });
}

export function createPressure(parts: { redis: RedisStore; limits: Limits; closed: AbortSignal }): Pressure {
  const { redis, limits, closed } = parts;
  const measure = redis.script(new URL("measure.lua", import.meta.url), new URL("load.lua", import.meta.url));
  const refusals = new Map<Line | number, Problem>();

  function judgeLoad({ lane, trigger }: Line, { count, bytes, waitingSince }: Load): Problem | undefined {
    if (count >= limits.maxBacklog) {
      return refusal(429, "maxBacklog", `"${trigger.name}" has ${limits.maxBacklog} unfinished executions`);
    }
    if (bytes >= limits.maxBacklogBytes) {
      const amount = formatSize(limits.maxBacklogBytes);
      return refusal(429, "maxBacklogBytes", `"${trigger.name}" has ${amount} of payloads waiting`);
    }
    if (lane === "sync" && count > CROWD && waitingSince && Date.now() - waitingSince > limits.maxSyncDelay) {
      const delay = formatDuration(limits.maxSyncDelay);
      return refusal(503, "maxSyncDelay", `Calls to "${trigger.name}" wait over ${delay} for a worker`);
    }
    return undefined;
  }

  function judgeJournal(bytes: number): Problem | undefined {
    if (bytes < limits.maxJournal) return undefined;
    return refusal(503, "maxJournal", `History is ${formatSize(limits.maxJournal)} behind`);
  }

  async function refuse(subject: Line | number, problem: Problem, probe: () => Promise<Problem | undefined>) {
    if (refusals.has(subject)) return;
    for (let current: Problem | undefined = problem; current && !closed.aborted; ) {
      refusals.set(subject, current);
      await sleep(PROBE_MS);
      current = await probe().catch(() => problem);
    }
    refusals.delete(subject);
  }

  return {
    noteLoad(line, load) {
      const problem = judgeLoad(line, load);
      if (!problem) return;
      void refuse(line, problem, async () => {
        const text = await measure<Buffer>(
          [shardKeys(line.shard).lines],
          [JSON.stringify(prefixesOf(line.shard)), line.name],
        );
        return judgeLoad(line, JSON.parse(text.toString()));
      });
    },
    noteJournal(shard, bytes) {
      const problem = judgeJournal(bytes);
      if (!problem) return;
      void refuse(shard, problem, async () =>
        judgeJournal(Number(await redis.client.hget(shardKeys(shard).journalState, "bytes"))),
      );
    },
    lineRefusal: (line) => refusals.get(line),
    journalRefusal: (shard) => refusals.get(shard),
  };
}
