// Kills the history service while it stores a batch, again and again, and then counts what each table holds.
import { setTimeout as sleep } from "node:timers/promises";
import { createHistoryClient } from "../../shared/history/client.ts";
import { shardKeys } from "../../shared/redis/keys.ts";
import { connectRedis } from "../../shared/redis/store.ts";
import { appendToJournal, eventsOf, finishedExecution, planFor } from "../../tests/support/journal.ts";
import { silentLog } from "../../tests/support/log.ts";
import { createUnit } from "../../tests/support/services.ts";
import { startValkey } from "../../tests/support/valkey.ts";

const EXECUTIONS_A_ROUND = 2000;

export interface Survived {
  journaled: number;
  /** Each must equal `journaled`. */
  stored: Record<"executions" | "events" | "bySource" | "byTarget" | "edges" | "triggerEdges" | "labels", number>;
}

export async function killMidInsert(kills: number): Promise<Survived> {
  const { url: redisUrl } = await startValkey();
  const redis = await connectRedis({ url: redisUrl, log: silentLog });
  const served = await (await createUnit({ redisUrl })).serve(["history"]);
  const history = createHistoryClient({ redis, url: () => served.controlUrl });
  const isStoring = async (): Promise<boolean> =>
    (await redis.client.hexists(shardKeys(0).journalState, "pending")) > 0;
  const plan = planFor("kills");
  let journaled = 0;

  /** Resolves, with `ended`, once the batch's first insert is about to be sent. */
  async function beginBatch(): Promise<{ ended: Promise<unknown> }> {
    const executions = Array.from({ length: EXECUTIONS_A_ROUND }, () => finishedExecution({ plan }));
    await appendToJournal(redis, { executions, events: executions.map((each) => eventsOf(each, [{}])) });
    journaled += executions.length;
    let hasEnded = false;
    const ended = Promise.allSettled([history.labels()]).then(() => (hasEnded = true));
    while (!hasEnded && !(await isStoring())) await sleep(1);
    return { ended };
  }

  const first = await beginBatch();
  const startedAt = performance.now();
  await first.ended;
  let batchMs = performance.now() - startedAt;
  for (let hits = 0; hits < kills; ) {
    const { ended } = await beginBatch();
    // The kills are spread over the time that a batch's inserts take.
    await sleep((batchMs * (hits + 0.5)) / kills);
    await served.stop("SIGKILL");
    await ended;
    // A kill that came after the batch was complete does not count.
    if (await isStoring()) hits++;
    else batchMs *= 0.7;
    await served.start();
    await history.labels();
  }

  const page = { limit: 1 };
  const eventsWith = async (field: "label_name" | `${"source" | "target"}_digital_identity`, value: string) =>
    (await history.events({ conditions: [{ field, op: "eq", value }] }, page)).total;
  const { edges } = await history.graph({ conditions: [], automatic: true }, 10);
  const countOf = (label: string): number => edges.find((edge) => edge.label === label)?.count ?? 0;
  const stored = {
    executions: (await history.executions({}, page)).total,
    events: await eventsWith("label_name", "Greeted"),
    bySource: await eventsWith("source_digital_identity", "HelloWorld"),
    byTarget: await eventsWith("target_digital_identity", "Ada"),
    edges: countOf("Greeted"),
    triggerEdges: countOf("triggers"),
    labels: (await history.labels())[0]?.count ?? 0,
  };
  await served.stop();
  redis.close();
  return { journaled, stored };
}
