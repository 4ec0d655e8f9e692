import { Problem } from "../model/problem.ts";
import { shardKeys } from "../redis/keys.ts";
import { NO_REPLICA } from "../redis/replicas.ts";
import type { RedisStore } from "../redis/store.ts";
import type { Entry } from "./entry.ts";
import type { Applied, Claim } from "./ledger.ts";
import type { Receipt } from "./queue.ts";

const ID_LENGTH = 36;

/** A submission whose submitter has not been answered. */
export interface Pending extends Entry, Pick<Receipt, "outcome"> {
  claim: Claim | undefined;
  resolve(receipt: Receipt): void;
  reject(problem: Problem): void;
}

export const isReachable = (redis: RedisStore, shard: number): boolean => redis.isReady(shardKeys(shard).holders);

const unavailable = (): Problem =>
  new Problem(503, "The queue cannot be reached, and nothing was accepted. Try again shortly.", { retryAfter: 1 });

function settle({ execution: { id }, claim, outcome, resolve, reject }: Pending, { duplicates }: Applied): void {
  const first = claim && duplicates.get(id);
  if (!first) resolve({ id, duplicate: false, outcome });
  else if (first.slice(ID_LENGTH) === claim.fingerprint) resolve({ id: first.slice(0, ID_LENGTH), duplicate: true });
  else reject(new Problem(422, "This idempotency key was already used for a different request. Use a new key."));
}

/** Makes the write that accepts the group, and answers each submitter. Resolves to whether Redis confirmed it. */
export async function accept(
  { redis, shard }: { redis: RedisStore; shard: number },
  group: Pending[],
  write: () => Promise<Applied>,
): Promise<boolean> {
  if (!isReachable(redis, shard)) {
    for (const { reject } of group) reject(unavailable());
    return false;
  }
  try {
    const applied = await write();
    for (const pending of group) settle(pending, applied);
    return true;
  } catch (error) {
    // Anyone may be the caller, so of Redis's own words it gets only the code, such as OOM.
    const { name, message: words } = error as Error;
    const silence = words.startsWith(NO_REPLICA) ? NO_REPLICA : "the connection was lost";
    const cause = name === "ReplyError" ? `Redis answered ${words.split(" ", 1)[0]}` : silence;
    for (const { execution, claim, reject } of group) {
      const advice = claim ? "Send it again with the same key" : "Poll it: it was accepted unless that gives 404";
      const message = `The queue did not confirm this execution (${cause}). ${advice}.`;
      reject(new Problem(503, message, { retryAfter: 1, executionId: execution.id }));
    }
    return false;
  }
}
