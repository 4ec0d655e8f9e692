import type { Outcome } from "../model/execution.ts";
import { createdAtOf, firstIdAt } from "../model/ids.ts";
import { shardKeys } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import type { Line, Lines } from "./lines.ts";
import type { OpenFilter, Queue } from "./queue.ts";
import type { Reader } from "./reader.ts";

const CHUNK = 500;

type Page = Parameters<Queue["list"]>[1];
type Listed = Awaited<ReturnType<Queue["list"]>>;

function matches({ execution, status }: Outcome, filter: OpenFilter): boolean {
  return (
    (filter.status === undefined || filter.status === status) &&
    (filter.parent === undefined || filter.parent === execution.parentId) &&
    (filter.key === undefined || filter.key === execution.key) &&
    (filter.process === undefined || execution.plan.tasks.some(({ process }) => process.name === filter.process))
  );
}

/** Lists unfinished executions. A line's ids are sorted, and so in order of time. */
export function createListing(parts: {
  redis: RedisStore;
  lines: Lines;
  reader: Reader;
}): Pick<Queue, "list" | "backlogs"> {
  const { redis, lines, reader } = parts;
  const keyOf = ({ shard, name }: Line): string => shardKeys(shard).line + name;

  async function read(
    line: Line,
    max: string,
    min: string,
    limit: number,
  ): Promise<{ last?: string; open: Outcome[] }> {
    const ids = await redis.client.zrevrangebylex(keyOf(line), max, min, "LIMIT", 0, limit);
    const glances = await reader.glance(line.shard, ids);
    return { last: ids[limit - 1], open: glances.flatMap(({ job, outcome }) => (job && outcome ? [outcome] : [])) };
  }

  async function listLine(line: Line, filter: OpenFilter, { limit, before }: Page): Promise<Listed> {
    const min = filter.from === undefined ? "-" : `[${firstIdAt(filter.from)}`;
    const end = filter.to === undefined ? undefined : firstIdAt(filter.to + 1);
    const max = end === undefined ? "+" : `(${end}`;
    if ((filter.status ?? filter.parent ?? filter.key ?? filter.process) === undefined) {
      const { open } = await read(line, before && (!end || before < end) ? `(${before}` : max, min, limit);
      return { items: open, total: await redis.client.zlexcount(keyOf(line), min, max) };
    }

    // The other filters have no index, so they read the line, a chunk at a time.
    const listed: Listed = { items: [], total: 0 };
    for (let from: string | undefined = max; from; ) {
      const { last, open } = await read(line, from, min, CHUNK);
      for (const outcome of open.filter((each) => matches(each, filter))) {
        listed.total++;
        if (listed.items.length < limit && (!before || outcome.execution.id < before)) listed.items.push(outcome);
      }
      from = last && `(${last}`;
    }
    return listed;
  }

  return {
    async list(filter, page) {
      const chosen = (await lines.active()).filter(
        ({ project, trigger }) =>
          (filter.projects?.includes(project) ?? true) &&
          (filter.trigger === undefined || filter.trigger === trigger.name) &&
          (filter.parent === undefined || !["ApiRoute", "Subscriber", "ScheduledJob", "File"].includes(trigger.type)),
      );
      const pages = await Promise.all(chosen.map((line) => listLine(line, filter, page)));
      const items = pages.flatMap((each) => each.items).sort((a, b) => (a.execution.id < b.execution.id ? 1 : -1));
      return { items: items.slice(0, page.limit), total: pages.reduce((sum, { total }) => sum + total, 0) };
    },
    async backlogs() {
      const byTrigger = Map.groupBy(await lines.active(), ({ trigger }) => `${trigger.type}${trigger.id}`);
      const backlogs = [...byTrigger.values()].map(async (group) => {
        const counts = await Promise.all(group.map((line) => redis.client.zcard(keyOf(line))));
        const oldest = await Promise.all(group.map((line) => redis.client.zrange(keyOf(line), "0", "0")));
        const { project, trigger } = group[0] as Line;
        const oldestAt = Math.min(Date.now(), ...oldest.flat().map(createdAtOf));
        return { project, trigger, count: counts.reduce((sum, count) => sum + count), oldestAt };
      });
      return Promise.all(backlogs);
    },
  };
}
