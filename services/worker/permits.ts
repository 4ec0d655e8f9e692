import { shardOf } from "../../shared/model/ids.ts";
import { announceWork, type Lines } from "../../shared/queue/lines.ts";
import type { JobState, Reader } from "../../shared/queue/reader.ts";
import { processKey, unitKey } from "../../shared/redis/keys.ts";
import type { RedisStore } from "../../shared/redis/store.ts";

/** A task of a data process that has a `concurrency`. */
export interface Applicant {
  processId: string;
  limit: number;
  executionId: string;
  position: number;
}

/**
 * `concurrency` across the cluster. A permit is a lease, so a dead worker's permits come free. A task that gets none
 * joins a list, and its execution sleeps in Redis until it is first in that list and a permit is free. No call rejects.
 */
export interface Permits {
  acquire(applicant: Applicant, as?: "acquire" | "resume"): Promise<boolean>;
  release(applicant: Applicant): Promise<void>;
  /** The applicant's execution is asleep now, and can be woken. */
  parked(applicant: Applicant): Promise<void>;
  close(): void;
}

type Gate = Pick<Applicant, "processId" | "limit">;

// Whatever a failed call leaves undone, a lapsing lease or the next upkeep does.
const ignore = (): undefined => undefined;

export function createPermits({ redis, lines, reader }: { redis: RedisStore; lines: Lines; reader: Reader }): Permits {
  const script = redis.script(new URL("permits.lua", import.meta.url));
  const contended = unitKey("contended");
  const mine = new Map<string, Applicant>();
  const waiterOf = ({ executionId, position }: Applicant): string => `${executionId} ${position}`;
  const holderOf = (applicant: Applicant): string => `${waiterOf(applicant)} ${redis.instanceId}`;

  async function hurry({ line, id }: JobState): Promise<void> {
    // Only a sleeping job can be promoted, so of all who try, one goes on. It goes to the front, since the permit is
    // kept free for it meanwhile.
    if (await line.jobs.promote(id).then(() => true, ignore)) {
      await Promise.all([line.jobs.changePriority(id, 0, true).catch(ignore), announceWork(redis, line)]);
    }
  }

  async function wake(gate: Gate, waiter: string): Promise<void> {
    const [id = "", position] = waiter.split(" ");
    const [state] = await reader.read(shardOf(id), [id]);
    const task = state?.progress.tasks[Number(position)];
    const needsNone = !task || task.outcome || task.notBefore > Date.now();
    if (needsNone) await act(gate, "forget", [waiter]);
    else if (state && !state.job.locked) await hurry(state.job);
  }

  async function act(gate: Gate, action: string, args: string[]): Promise<{ granted: boolean; awaited: boolean }> {
    const keys = [processKey(gate.processId, "permits"), processKey(gate.processId, "waiters")];
    const [granted, awaited, due] = await script<[number, number, Buffer[]]>(keys, [
      action,
      gate.limit,
      lines.leaseMs,
      ...args,
    ]);
    await Promise.all(due.map((waiter) => wake(gate, waiter.toString())));
    return { granted: granted === 1, awaited: awaited === 1 };
  }

  // Renews leases, and wakes waiters whom a worker that died should have woken.
  async function keepUp(): Promise<void> {
    const renewals = [...Map.groupBy(mine.values(), ({ processId }) => processId).values()];
    await Promise.all(renewals.map((group) => act(group[0] as Applicant, "renew", group.map(holderOf))));
    for (const [processId, limit] of Object.entries(await redis.client.hgetall(contended))) {
      const { awaited } = await act({ processId, limit: Number(limit) }, "look", []);
      if (!awaited) await redis.client.hdel(contended, processId);
    }
  }

  const upkeep = setInterval(() => keepUp().catch(ignore), lines.upkeepMs);

  return {
    async acquire(applicant, as = "acquire") {
      const reply = await act(applicant, as, [holderOf(applicant), waiterOf(applicant)]).catch(ignore);
      if (reply?.granted) mine.set(holderOf(applicant), applicant);
      return reply?.granted ?? false;
    },
    async release(applicant) {
      if (mine.delete(holderOf(applicant))) await act(applicant, "release", [holderOf(applicant)]).catch(ignore);
    },
    async parked(applicant) {
      const noting = redis.client.hset(contended, applicant.processId, applicant.limit);
      await Promise.all([noting, act(applicant, "enlist", [waiterOf(applicant)])]).catch(ignore);
    },
    close: () => clearInterval(upkeep),
  };
}
