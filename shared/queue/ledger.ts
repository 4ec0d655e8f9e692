import { createIORedisClient, type IRedisClient, type IRedisTransaction, type JobJson, type MinimalJob } from "bullmq";
import { encodeEntry, type FinishedExecution, type TaskEvents } from "../journal/record.ts";
import { channels, shardKeys } from "../redis/keys.ts";
import type { RedisArgument, RedisStore } from "../redis/store.ts";
import { type Entry, encodeHead, encodePayload, storedSizeOf } from "./entry.ts";
import type { Line } from "./lines.ts";
import type { Outcomes } from "./outcomes.ts";
import { prefixesOf } from "./prefixes.ts";
import type { Load, Pressure } from "./pressure.ts";
import type { Note } from "./progress.ts";

export interface Claim {
  key: string;
  fingerprint: string;
  ttl: number;
}

export interface NewJob {
  line: Line;
  id: string;
  entries: (Entry & { claim?: Claim })[];
  delayMs: number;
  /** Its executions are open already, and leave the held job for this one. */
  moved?: boolean;
  /** This process asks for a job of that line in the same write, so other workers need not hear of it. */
  taken?: boolean;
}

export interface Ending {
  entry: Entry;
  record: FinishedExecution;
}

/** What one step does to the executions of a job. */
export interface JobChange {
  line: Line;
  id: string;
  /** How often the job had been taken when it was read. The change is stale if it has been taken since. */
  turn: number;
  /** Unique, so that a step which is sent twice is applied once. */
  step: string;
  /** The change is stale if any worker holds the job. */
  unlocked?: boolean;
  /** The executions that it touches. The change is stale unless the job still carries them all. */
  ids: string[];
  notes: [id: string, note: Note][];
  events: TaskEvents[];
  endings: Ending[];
  /** Executions that end without ever having been open. */
  refused: FinishedExecution[];
  /** Nothing is left in the job, so BullMQ may forget it. */
  completes: boolean;
}

export interface Applied {
  stale: boolean;
  /** For each execution that was not opened because its claim was taken: the first one's id and fingerprint. */
  duplicates: Map<string, string>;
}

/** Changes a shard in one transaction. A rejection leaves it unknown whether that happened. */
export type Apply = (shard: number, jobs: NewJob[], held?: JobChange) => Promise<Applied>;

interface ScriptReply {
  duplicates?: [string, string][];
  loads?: [line: string, load: Load, paceMs?: number][];
  journalBytes: number;
}

function addJob(transaction: IRedisTransaction, { line, id, entries, delayMs }: NewJob): void {
  const job = {
    name: delayMs > 0 ? "delayed" : "batch",
    data: JSON.stringify(entries.map(({ execution }) => execution.id)),
    opts: delayMs > 0 ? { delay: Math.ceil(delayMs) } : {},
    timestamp: Date.now(),
  };
  void line.jobs.addJobToTransaction(transaction, job as JobJson, id);
}

function describeJob({ line, id, entries, moved, taken }: NewJob, args: RedisArgument[]): object {
  if (!moved) for (const entry of entries) args.push(encodeHead(entry), encodePayload(entry.payload));
  const claims = entries.some(({ claim }) => claim) ? entries.map(({ claim }) => claim ?? false) : undefined;
  return { line: line.name, id, ids: entries.map(({ execution }) => execution.id), claims, moved, wake: !taken };
}

export function createLedger(parts: { redis: RedisStore; outcomes: Outcomes; pressure: Pressure }): Apply {
  const { redis, outcomes, pressure } = parts;
  const client: IRedisClient = createIORedisClient(redis.client);
  const script = redis.script(new URL("measure.lua", import.meta.url), new URL("apply.lua", import.meta.url));

  function describeHeld(held: JobChange, args: RedisArgument[]): object {
    const { line, id, turn, step, unlocked, ids, notes, events, endings, refused, completes } = held;
    for (const [, note] of notes) args.push(JSON.stringify(note));
    const executions = endings.map(({ record }) => record).concat(refused);
    const journals = executions.length + events.length > 0;
    if (journals) args.push(encodeEntry({ format: 1, executions, events }));
    const { recent, inboxes } = outcomes.announce(endings);
    for (const { text } of recent) args.push(text);
    args.push(...inboxes.values());
    return {
      line: line.name,
      id,
      turn,
      step,
      unlocked,
      ids,
      journals,
      noted: notes.map(([executionId]) => executionId),
      recent: recent.map(({ id, ttl }) => ({ id, ttl })),
      inboxes: [...inboxes.keys()],
      ended: endings.map(({ entry }) => entry.execution.id),
      endedBytes: endings.reduce((bytes, { entry }) => bytes + storedSizeOf(entry.payload), 0),
      pace: line.paceMs,
      closingToken: completes ? step : undefined,
    };
  }

  return async (shard, jobs, held) => {
    const { holders, executions, payloads, lines, paces, journal, journalState } = shardKeys(shard);
    const args: RedisArgument[] = [""];
    args[0] = JSON.stringify({
      shard,
      prefix: prefixesOf(shard),
      workChannel: channels.work,
      jobs: jobs.map((job) => describeJob(job, args)),
      held: held && describeHeld(held, args),
    });

    const transaction = client.multi();
    for (const job of jobs) addJob(transaction, job);
    script.enqueue(transaction, [holders, executions, payloads, lines, paces, journal, journalState], args);
    if (held?.completes) {
      const job = { id: held.id, opts: {} } as MinimalJob;
      const completion = held.line.jobs.moveToCompletedArgs(job, null, true, held.step);
      held.line.jobs.execCommand(transaction, "moveToFinished", completion);
    }
    const replies = await redis.exec(transaction);

    const [verdict, details] = replies[jobs.length] as [string, string?];
    const reply: ScriptReply | undefined = details && JSON.parse(details);
    if (reply) pressure.noteJournal(shard, reply.journalBytes);
    for (const [name, load, paceMs] of reply?.loads ?? []) {
      const { line } = jobs.find((job) => job.line.name === name) as NewJob;
      line.paceMs = paceMs;
      pressure.noteLoad(line, load);
    }
    const stale = verdict === "stale";
    if (held && !stale) for (const { record } of held.endings) outcomes.deliver(record);

    const duplicates = new Map(reply?.duplicates);
    // A worker drops a job that carries nothing, but with no worker such jobs would pile up.
    for (const { line, id, entries, taken } of duplicates.size > 0 ? jobs : []) {
      const empty = entries.every(({ execution }) => duplicates.has(execution.id));
      if (empty && !taken) line.jobs.remove(id, false).catch(() => {});
    }
    return { stale, duplicates };
  };
}
