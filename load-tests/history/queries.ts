import { sql } from "../../services/history/clickhouse/sql.ts";
import { startHistory } from "../../tests/support/history.ts";
import { createUnit } from "../../tests/support/services.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { median } from "../harness/figures.ts";
import { EVENTS_A_NODE, openFolder } from "./generate.ts";
import { startFeed } from "./ingest.ts";

/** Executions a second that go on arriving, in the project that is queried. */
export const INGEST_RATE = 2000;
export const BASELINE = "a one-row primary-key read";

interface Reply {
  total: number;
  id: string;
  nodes: unknown[];
  items: unknown[];
  series: unknown[];
}

interface Query {
  name: string;
  /** The most that it may take, as a multiple of the baseline. */
  target?: number;
  /** Each round asks about other rows, so that no answer comes from a cache. */
  path(pick: { id: string; node: string; hub: string; round: number }): string;
  isRight(reply: Reply): boolean;
}

const hasPage = ({ items, total }: Reply): boolean => items.length === 50 && total >= 50;
const hasItems = ({ items }: Reply): boolean => items.length > 0;
const hasNodes = ({ nodes }: Reply): boolean => nodes.length > 100;

export const QUERIES: Query[] = [
  {
    name: "an execution by id",
    target: 2,
    path: ({ id }) => `/executions/${id}`,
    isRight: ({ id }) => id.length === 36,
  },
  {
    name: "a filtered page of executions",
    target: 10,
    path: ({ round }) => `/executions?project=bench&process=process-${round % 10}&status=error`,
    isRight: hasPage,
  },
  {
    name: "a page of the executions that are arriving",
    target: 10,
    path: () => "/executions?project=bench&status=success&from=7d",
    isRight: hasPage,
  },
  {
    name: "a page of events by label",
    target: 10,
    path: ({ round }) => `/events?project=bench&label=Label${round % 20}`,
    isRight: hasPage,
  },
  { name: "a page of all events", target: 10, path: () => "/events", isRight: hasPage },
  {
    name: "a search by source",
    target: 5,
    path: ({ node }) => `/events?project=bench&source=${node}`,
    isRight: hasItems,
  },
  {
    name: "a search by target",
    target: 5,
    path: ({ node }) => `/events?project=bench&target=${node}`,
    isRight: hasItems,
  },
  { name: "a search by a hub", target: 5, path: ({ hub }) => `/events?project=bench&source=${hub}`, isRight: hasPage },
  {
    name: "a five-hop walk",
    target: 15,
    path: ({ node }) => `/lineage?project=bench&node=${node}&direction=downstream&depth=5`,
    isRight: hasNodes,
  },
  {
    name: "a walk from a hub, both ways",
    target: 15,
    path: ({ hub }) => `/lineage?project=bench&node=${hub}&depth=5`,
    isRight: hasNodes,
  },
  { name: "an execution's events", path: ({ id }) => `/events?execution=${id}`, isRight: hasItems },
  {
    name: "the executions behind an automatic edge",
    path: ({ round }) => `/events?type=automatic&target=process:bench/process-${round % 10}`,
    isRight: hasPage,
  },
  {
    name: "a day's stats of a process",
    path: ({ round }) => `/stats?project=bench&process=process-${round % 10}&from=1d`,
    isRight: ({ series }) => series.length === 1,
  },
  { name: "name completion", path: ({ round }) => `/lineage/nodes?prefix=node-${round + 1}`, isRight: hasItems },
];

export interface Measured {
  medians: Map<string, number>;
  bytes: { execution: number; event: number };
}

/** Queries go through a control service in another process. The baseline is read here, beside history. */
export async function measureQueries(folder: string, events: number, rounds: number): Promise<Measured> {
  const { url: redisUrl } = await startValkey({ appendfsync: "always" });
  const service = await startHistory({ LOGICRAIL_REDIS_URL: redisUrl, LOGICRAIL_CLICKHOUSE_URL: `chdb:${folder}` });
  const database = await openFolder(folder);
  const unit = await createUnit({ redisUrl, env: { LOGICRAIL_HISTORY_URL: String(service.url) } });
  const control = await unit.serve(["control"]);
  const [bytes] = await database.select<Measured["bytes"]>(sql`
    SELECT sumIf(bytes_on_disk, table = 'executions') / sumIf(rows, table = 'executions') AS execution,
      3 * sumIf(bytes_on_disk, table != 'executions') / sumIf(rows, table = 'events') AS event
    FROM system.parts WHERE active`);
  const ids = await database.select<{ id: string }>(sql`
    SELECT id FROM executions WHERE trigger LIKE 'route-%' AND serial < ${(events / 10) * 256}
    ORDER BY intHash64(serial) LIMIT ${2 * rounds}`);
  const feed = await startFeed(redisUrl, INGEST_RATE);

  const times = new Map<string, number[]>();
  async function time(name: string, work: () => Promise<unknown>): Promise<void> {
    const startedAt = performance.now();
    await work();
    times.set(name, [...(times.get(name) ?? []), performance.now() - startedAt]);
  }
  for (let round = 0; round < rounds; round++) {
    const [id = "", otherId = ""] = ids.slice(2 * round).map(({ id }) => id);
    // The older tenth of the nodes have a few dozen edges each way.
    const node = `node-${Math.floor(((round + 1) / rounds) * (events / EVENTS_A_NODE / 10))}`;
    await time(BASELINE, () => database.select(sql`SELECT * FROM executions WHERE id = ${otherId}`));
    for (const { name, path, isRight } of QUERIES) {
      const at = path({ id, node, hub: `node-${round % 3}`, round });
      await time(name, async () => {
        const { status, body, text } = await unit.api(at);
        if (status !== 200 || !isRight(body)) throw new Error(`${at} answered ${status}: ${text.slice(0, 300)}`);
      });
    }
  }

  await Promise.all([feed.stop(), control.stop(), database.close()]);
  await service.stop();
  return {
    medians: new Map([...times].map(([name, each]) => [name, median(each)])),
    bytes: bytes as Measured["bytes"],
  };
}
