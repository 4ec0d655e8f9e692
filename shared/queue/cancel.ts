import { shardOf } from "../model/ids.ts";
import { channels, shardKeys } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import { type Apply, holding } from "./ledger.ts";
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

  async function removeIfEmpty(job: JobState): Promise<void> {
    const { line, id } = job;
    const ids: string[] = JSON.parse((await line.jobs.getJobData(id))?.data ?? "[]");
    const carriers = ids.length > 0 ? await redis.client.hmget(shardKeys(line.shard).holders, ...ids) : [];
    if (carriers.includes(`${line.name}:${id}`)) return;
    const { stale } = await apply(line.shard, { held: { ...holding(job), unlocked: true, completes: true } });
    // BullMQ completes only a job that is active.
    if (!stale) await line.jobs.remove(id, false);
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
    const { stale } = await apply(shard, { held: { ...holding(job), unlocked: true }, endings });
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
