import type { Limits } from "../model/limits.ts";
import { Problem } from "../model/problem.ts";
import { settingName } from "../model/setting-name.ts";
import { formatSize } from "../model/units.ts";
import type { RedisStore } from "../redis/store.ts";
import { claimOf } from "./claims.ts";
import { createEntry, type Entry } from "./entry.ts";
import type { Intake } from "./intake.ts";
import { packJobs } from "./jobs.ts";
import type { Applied, Apply, Claim } from "./ledger.ts";
import type { Lines } from "./lines.ts";
import type { Outcomes } from "./outcomes.ts";
import type { Pressure } from "./pressure.ts";
import type { Receipt, Submission } from "./queue.ts";

const ID_LENGTH = 36;
/** One write stays short, since Redis serves nobody else meanwhile. */
const WRITE_COUNT = 1_024;
const WRITE_BYTES = 8 * 1024 * 1024;

interface Pending extends Entry {
  claim: Claim | undefined;
  resolve(receipt: Receipt): void;
  reject(problem: Problem): void;
}

export function bodyTooLarge(limits: Limits): Problem {
  const limit = settingName("maxBody");
  return new Problem(413, `The body is larger than the limit of ${formatSize(limits.maxBody)} (${limit}).`, { limit });
}

const unavailable = (): Problem =>
  new Problem(503, "The queue cannot be reached, and nothing was accepted. Try again shortly.", { retryAfter: 1 });

function settle({ execution: { id }, claim, resolve, reject }: Pending, { duplicates }: Applied): void {
  const first = duplicates.get(id);
  if (!first) resolve({ id, duplicate: false });
  else if (first.slice(ID_LENGTH) === claim?.fingerprint) resolve({ id: first.slice(0, ID_LENGTH), duplicate: true });
  else reject(new Problem(422, "This idempotency key was already used for a different request. Use a new key."));
}

/**
 * Group commit: whatever arrives in one turn of the event loop, or while the shard's last write is under way, goes to
 * Redis in one write and waits for one fsync. There is no timer, so a lone submission leaves at once.
 */
export function createSubmit(parts: {
  redis: RedisStore;
  limits: Limits;
  lines: Lines;
  apply: Apply;
  pressure: Pressure;
  outcomes: Outcomes;
  intake: Intake;
  countRefusal(problem: Problem): void;
}): (submission: Submission) => Promise<Receipt> {
  const { redis, limits, lines, apply, pressure, outcomes, intake, countRefusal } = parts;
  const shards = lines.shards.map((shard) => ({ shard, pending: [] as Pending[], writing: false }));
  // Submissions with no key stay on one shard for a turn, so that they still travel together.
  let nextShard = Math.floor(Math.random() * shards.length);

  async function write(shard: number, group: Pending[]): Promise<void> {
    if (!redis.isReady()) {
      for (const { reject } of group) reject(unavailable());
      return;
    }
    const jobs = [...Map.groupBy(group, ({ execution }) => execution.plan)].flatMap(([plan, entries]) =>
      packJobs(lines.of(plan, shard), entries, 0),
    );
    for (const job of jobs) {
      const claims = (job.entries as Pending[]).map(({ claim }) => claim ?? false);
      if (claims.some(Boolean)) job.claims = claims;
    }
    try {
      const applied = await intake.offer(jobs, () => apply(shard, jobs));
      for (const pending of group) settle(pending, applied);
    } catch (error) {
      const cause = (error as Error).message;
      for (const { execution, claim, reject } of group) {
        const advice = claim ? "Send it again with the same key" : "Poll it: it was accepted unless that gives 404";
        const message = `The queue did not confirm this execution (${cause}). ${advice}.`;
        reject(new Problem(503, message, { retryAfter: 1, executionId: execution.id }));
      }
    }
  }

  async function flush(state: (typeof shards)[number]): Promise<void> {
    let bytes = 0;
    const full = state.pending.findIndex(({ payload }, index) => {
      bytes += payload.data.length;
      return index >= WRITE_COUNT || (index > 0 && bytes > WRITE_BYTES);
    });
    nextShard = (nextShard + 1) % shards.length;
    await write(state.shard, state.pending.splice(0, full === -1 ? state.pending.length : full));
    state.writing = state.pending.length > 0;
    if (state.writing) setImmediate(flush, state);
  }

  return (submission) =>
    new Promise((resolve, fail) => {
      const reject = (problem: Problem): void => {
        countRefusal(problem);
        fail(problem);
      };
      const { plan, payload, dedupe } = submission;
      if (payload.data.length > limits.maxBody) return reject(bodyTooLarge(limits));

      const place = dedupe && claimOf(plan.trigger.id, dedupe.key, shards.length);
      const state = shards[place?.shard ?? nextShard] as (typeof shards)[number];
      const line = lines.of(plan, state.shard);
      const refusal = pressure.journalRefusal(state.shard) ?? pressure.lineRefusal(line);
      if (refusal) return reject(refusal);

      const { execution, replyTo } = createEntry(submission, state.shard, redis.instanceId);
      if (replyTo) outcomes.expect(execution.id);
      const claim = place && {
        key: place.key,
        fingerprint: dedupe.fingerprint ?? "",
        ttl: Math.ceil(dedupe.ttlMs),
      };
      state.pending.push({ execution, payload, replyTo, claim, resolve, reject });
      if (!state.writing) setImmediate(flush, state);
      state.writing = true;
    });
}
