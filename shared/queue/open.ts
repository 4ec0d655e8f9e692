import type { Logger } from "pino";
import { Counter, type Registry } from "prom-client";
import type { HistoryClient } from "../history/client.ts";
import { isExecutionId, shardOf } from "../model/ids.ts";
import { maskCredentials } from "../model/payload.ts";
import { Problem } from "../model/problem.ts";
import { unitKey } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import type { Settings } from "../service/settings.ts";
import { createCancel } from "./cancel.ts";
import { createIntake } from "./intake.ts";
import { createLedger } from "./ledger.ts";
import { openLines } from "./lines.ts";
import { createListing } from "./listing.ts";
import { createOutcomes } from "./outcomes.ts";
import { createPressure } from "./pressure.ts";
import { tasksInTurn } from "./progress.ts";
import type { Queue } from "./queue.ts";
import { createReader } from "./reader.ts";
import { createSubmit } from "./submit.ts";

const FORMAT = 1;

/** The first process to start fixes the format and the number of shards, and each later one must agree. */
async function checkLayout(redis: RedisStore, shards: number): Promise<void> {
  const stored = await redis.client.set(unitKey("queue"), JSON.stringify({ format: FORMAT, shards }), "NX", "GET");
  const layout: { format: number; shards: number } = stored ? JSON.parse(stored) : { format: FORMAT, shards };
  if (layout.format > FORMAT) {
    throw new Problem(
      409,
      `This Redis holds a queue in format ${layout.format}, from a newer Logicrail. Upgrade to use it.`,
    );
  }
  if (layout.shards !== shards) {
    throw new Problem(
      409,
      `This installation has ${layout.shards} shards, not ${shards}. Set LOGICRAIL_SHARDS=${layout.shards}.`,
    );
  }
}

export async function openQueue(parts: {
  redis: RedisStore;
  settings: Settings;
  history: Pick<HistoryClient, "outcome">;
  log: Logger;
  metrics: Registry;
}): Promise<Queue> {
  const { redis, settings, history, log, metrics } = parts;
  await checkLayout(redis, settings.shards);

  const closing = new AbortController();
  const lines = await openLines(redis, settings);
  const reader = createReader(redis, lines);
  const pressure = createPressure({ redis, limits: settings, closed: closing.signal });
  const outcomes = await createOutcomes({ redis, shards: lines.shards, reader, history, closed: closing.signal });
  const apply = createLedger({ redis, leaseMs: lines.leaseMs, outcomes, pressure });
  const intake = createIntake({ redis, log, lines, apply, reader, pressure });
  const cancel = createCancel({ redis, reader, apply });
  const refusals = new Counter({
    name: "logicrail_refusals_total",
    help: "Work that was not accepted, by the limit that was reached",
    labelNames: ["reason"],
    registers: [metrics],
  });
  const countRefusal = ({ status, extra }: Problem): void =>
    refusals.inc({ reason: String(extra.limit ?? (status === 503 ? "unavailable" : "conflict")) });
  const isKnown = (id: string): boolean => isExecutionId(id) && shardOf(id) < settings.shards;

  return {
    ...createListing({ redis, lines, reader }),
    submit: createSubmit({ redis, limits: settings, lines, apply, pressure, outcomes, intake, countRefusal }),
    countRefusal,
    outcome: (id, waitMs = 0) => (isKnown(id) ? outcomes.get(id, waitMs) : Promise.resolve(undefined)),
    cancel: (ids) => cancel(ids.filter(isKnown)),
    async read(id) {
      const [state] = isKnown(id) ? await reader.read(shardOf(id), [id]) : [];
      if (!state) return undefined;
      const { job, entry, progress } = state;
      const inTurn = job.locked ? tasksInTurn(entry.execution.plan, progress) : [];
      const tasks = progress.tasks.map(
        ({ outcome, attempts }, position) =>
          outcome ?? { status: inTurn.includes(position) ? ("running" as const) : ("queued" as const), attempts },
      );
      const status = job.locked ? "running" : "queued";
      return { execution: entry.execution, status, tasks, payload: maskCredentials(entry.payload) };
    },
    working: { lines, intake, reader, pressure, outcomes },
    close: async () => closing.abort(),
  };
}
