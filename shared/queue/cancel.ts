import { shardOf } from "../model/ids.ts";
import { channels, shardKeys } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import { uniqueName } from "./jobs.ts";
import type { Apply } from "./ledger.ts";
import { CANCEL_NOTE, childrenOf, finish } from "./progress.ts";
import type { JobState, Reader } from "./reader.ts";

const AT_ONCE = 200;

/** Resolves to the number of executions that had not ended yet. */
type Cancel = (ids: string[]) => Promise<number>;

/**
 * Cancelling is a note, which whichever worker holds or next takes the execution obeys. One that no worker holds is
 * ended here, so that it does not wait for its turn only to be cancelled.
 */
export function createCancel({ redis, reader, apply }: { redis: RedisStore; reader: Reader; apply: Apply }): Cancel {
  const flag = redis.script(new URL("flag-cancelled.lua", import.meta.url));
  const note = JSON.stringify(CANCEL_NOTE);

  async function removeIfEmpty({ line, id }: JobState): Promise<void> {
    const job = await line.jobs.getJobData(id);
    const carried = job ? await reader.glance(line.shard, JSON.parse(job.data)) : [];
    if (job && !carried.some((each) => each.job?.id === id)) await line.jobs.remove(id, false);
  }

  async function cancelOne(id: string): Promise<boolean> {
    const shard = shardOf(id);
    const { holders, progress: progressPrefix } = shardKeys(shard);
    if (!(await flag<number>([holders, progressPrefix + id], [id, note, channels.cancel]))) return false;
    const [state] = await reader.read(shard, [id]);
    if (!state || state.job.locked) return true;

    const { job, entry, progress } = state;
    await cancel(childrenOf(progress));
    const endings = [{ entry, record: finish(entry, progress) }];
    const change = { ...job, step: uniqueName(), unlocked: true, ids: [id], endings, completes: false };
    const { stale } = await apply(shard, [], { ...change, notes: [], events: [], refused: [] });
    if (!stale) await removeIfEmpty(job);
    return true;
  }

  async function cancel(ids: string[]): Promise<number> {
    let cancelled = 0;
    for (let start = 0; start < ids.length; start += AT_ONCE) {
      cancelled += (await Promise.all(ids.slice(start, start + AT_ONCE).map(cancelOne))).filter(Boolean).length;
    }
    return cancelled;
  }

  return cancel;
}
