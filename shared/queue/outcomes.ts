import type { HistoryClient } from "../history/client.ts";
import type { Outcome, Plan, TriggerType } from "../model/execution.ts";
import { shardOf } from "../model/ids.ts";
import { channels, shardKeys } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import type { Ending } from "./ledger.ts";
import type { Reader } from "./reader.ts";

const TICK_MS = 50;
/** An outcome that will be sent here is looked for only in case its message was lost. */
const RECHECK_MS = 2_000;
/** How long an expected outcome is kept for a submitter that is not waiting at that moment. */
const UNCLAIMED_MS = 10_000;
const SMALL_BYTES = 64 * 1024;
const CHECKED_AT_ONCE = 1_000;
const PATIENT = new Set<TriggerType>(["Subscriber", "Invoke"]);

// The plan is most of an outcome's JSON, and the same for a whole batch, so it is written apart from the rest.
const OPENING = '{"execution":{';
const planTexts = new WeakMap<Plan, string>();

function encodeWithoutPlan({ execution, status, completedAt, tasks: whole }: Ending["record"]): string {
  const tasks = whole.map(({ status, result, error }) => ({ status, result, error }));
  return JSON.stringify({ execution: { ...execution, plan: undefined }, status, completedAt, tasks }).slice(
    OPENING.length,
  );
}

function withPlan(plan: Plan, rest: string): string {
  if (!planTexts.has(plan)) planTexts.set(plan, `${OPENING}"plan":${JSON.stringify(plan)},`);
  return planTexts.get(plan) + rest;
}

interface Wait {
  /** Workers will send the outcome here. */
  sent: boolean;
  checkedAt: number;
  touchedAt: number;
  outcome?: Outcome;
  listeners: ((outcome: Outcome) => void)[];
}

export interface Announcement {
  /** Outcomes to keep in Redis for a while, so that polling for a recent one asks nothing of history. */
  recent: { id: string; ttl: number; text: string }[];
  /** The message for each channel: a JSON list of outcomes, without a repeated plan, and only the id of a large one. */
  inboxes: Map<string, string>;
}

/** Brings the end of an execution to whoever waits for it, in this process or another. */
export interface Outcomes {
  /** Called before the execution is opened, since its outcome can arrive before the receipt does. */
  expect(id: string): void;
  announce(endings: Ending[]): Announcement;
  deliver(outcome: Outcome): void;
  get(id: string, waitMs: number): Promise<Outcome | undefined>;
  /** Calls the listener when the execution has ended. Returns the way to stop waiting. */
  watch(id: string, listener: (outcome: Outcome) => void): () => void;
}

export async function createOutcomes(parts: {
  redis: RedisStore;
  shards: number[];
  reader: Reader;
  history: Pick<HistoryClient, "outcome">;
  closed: AbortSignal;
}): Promise<Outcomes> {
  const { redis, shards, reader, history, closed } = parts;
  const waits = new Map<string, Wait>();
  let ticking = false;

  async function lookUp(id: string): Promise<Outcome | undefined> {
    const [glance] = await reader.glance(shardOf(id), [id]);
    return glance?.outcome ?? history.outcome(id);
  }

  function deliver(outcome: Outcome): void {
    const wait = waits.get(outcome.execution.id);
    if (!wait) return;
    wait.outcome = outcome;
    if (wait.listeners.length > 0) waits.delete(outcome.execution.id);
    for (const listener of wait.listeners) listener(outcome);
  }

  async function fetch(id: string): Promise<void> {
    const outcome = waits.has(id) ? await lookUp(id).catch(() => undefined) : undefined;
    if (outcome?.completedAt) deliver(outcome);
  }

  async function check(): Promise<void> {
    const now = Date.now();
    const due: string[] = [];
    for (const [id, wait] of waits) {
      if (wait.listeners.length === 0) {
        if (now - wait.touchedAt > UNCLAIMED_MS) waits.delete(id);
      } else if (now - wait.checkedAt >= (wait.sent ? RECHECK_MS : TICK_MS) && due.length < CHECKED_AT_ONCE) {
        wait.checkedAt = now;
        due.push(id);
      }
    }
    for (const [shard, ids] of Map.groupBy(due, shardOf)) {
      const holders = await redis.client.hmget(shardKeys(shard).holders, ...ids).catch(() => []);
      await Promise.all(ids.filter((_, index) => holders[index] === null).map(fetch));
    }
  }

  function tick(): void {
    ticking = waits.size > 0 && !closed.aborted;
    if (ticking) setTimeout(() => check().finally(tick), TICK_MS).unref();
  }

  function register(id: string, sent: boolean): Wait {
    const now = Date.now();
    const wait: Wait = { sent, checkedAt: now, touchedAt: now, outcome: undefined, listeners: [] };
    waits.set(id, wait);
    if (!ticking) tick();
    return wait;
  }

  function watch(id: string, listener: (outcome: Outcome) => void): () => void {
    const wait = waits.get(id) ?? register(id, false);
    wait.listeners.push(listener);
    if (wait.outcome) deliver(wait.outcome);
    return () => {
      wait.listeners = wait.listeners.filter((other) => other !== listener);
      wait.touchedAt = Date.now();
    };
  }

  function listen(id: string, waitMs: number): Promise<Outcome | undefined> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        stop();
        resolve(lookUp(id));
      }, waitMs);
      const stop = watch(id, (outcome) => {
        clearTimeout(timer);
        resolve(outcome);
      });
    });
  }

  async function lookUpThenListen(id: string, waitMs: number): Promise<Outcome | undefined> {
    const outcome = await lookUp(id);
    return !outcome || outcome.completedAt || waitMs <= 0 ? outcome : listen(id, waitMs);
  }

  function receive(message: Buffer): void {
    let plan: Plan | undefined;
    for (const item of JSON.parse(message.toString()) as (Outcome | string)[]) {
      if (typeof item === "string") void fetch(item);
      else {
        plan = item.execution.plan ??= plan as Plan;
        deliver(item);
      }
    }
  }

  for (const shard of shards) await redis.subscribe(channels.inbox(shard, redis.instanceId), receive);
  redis.onReconnect(() => {
    for (const wait of waits.values()) wait.checkedAt = 0;
  });

  return {
    deliver,
    expect: (id) => void register(id, true),
    watch,
    get: (id, waitMs) => (waitMs > 0 && waits.has(id) ? listen(id, waitMs) : lookUpThenListen(id, waitMs)),
    announce(endings) {
      const recent: Announcement["recent"] = [];
      const messages = new Map<string, { items: string[]; plan?: Plan }>();
      for (const { entry, record } of endings) {
        const { execution, completedAt } = record;
        // A caller who waited this long may have given up, and will poll. Consumers and parents go on waiting.
        const mayLeave = !PATIENT.has(execution.plan.trigger.type);
        const polled =
          !entry.replyTo || (mayLeave && (execution.key !== undefined || completedAt - execution.createdAt > 500));
        const remote = entry.replyTo !== undefined && entry.replyTo !== redis.instanceId;
        if (!polled && !remote) continue;
        const rest = encodeWithoutPlan(record);
        const small = rest.length <= SMALL_BYTES;
        if (polled || !small)
          recent.push({ id: execution.id, ttl: small ? 10_000 : 3_000, text: withPlan(execution.plan, rest) });
        if (!remote) continue;
        const channel = channels.inbox(shardOf(execution.id), entry.replyTo as string);
        const message = messages.get(channel) ?? { items: [] };
        messages.set(channel, message);
        if (!small) message.items.push(`"${execution.id}"`);
        else {
          message.items.push(message.plan === execution.plan ? OPENING + rest : withPlan(execution.plan, rest));
          message.plan = execution.plan;
        }
      }
      return { recent, inboxes: new Map([...messages].map(([channel, { items }]) => [channel, `[${items.join()}]`])) };
    },
  };
}
