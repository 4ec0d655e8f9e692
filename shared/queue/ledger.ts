import { encodeEntry, type FinishedExecution, type TaskEvents } from "../journal/record.ts";
import { channels, shardKeys } from "../redis/keys.ts";
import type { RedisArgument, RedisStore } from "../redis/store.ts";
import { addingCall, BULL_SCRIPTS, completingCall } from "./bull-scripts.ts";
import { encodeHeads, encodePayloads } from "./cargo.ts";
import type { Entry } from "./entry.ts";
import { uniqueName } from "./jobs.ts";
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

/** A job for new executions of one plan, or for one that leaves the held job. */
export interface NewJob {
  line: Line;
  id: string;
  entries: Entry[];
  /** By the position of the entry. */
  claims?: (Claim | false)[];
  delayMs: number;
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
  /** The executions that it touches without ending them. The change is stale unless the job still carries them all. */
  ids: Set<string>;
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

/** Changes a shard in one write. A rejection leaves it unknown whether that happened. */
export type Apply = (shard: number, jobs: NewJob[], held?: JobChange) => Promise<Applied>;

interface ScriptReply {
  stale?: boolean;
  duplicates?: [string, string][];
  loads?: [line: string, load: Load, paceMs?: number][];
  journalBytes?: number;
}

/** A step that does nothing yet. */
export function changeOf({ line, id, turn }: Pick<JobChange, "line" | "id" | "turn">): JobChange {
  const step = uniqueName();
  return { line, id, turn, step, ids: new Set(), notes: [], events: [], endings: [], refused: [], completes: false };
}

function describeJob({ line, id, entries, claims, delayMs, taken }: NewJob, args: RedisArgument[]): object {
  const ids = JSON.stringify(entries.map(({ execution }) => execution.id));
  args.push(ids, encodeHeads(entries), encodePayloads(entries));
  return { line: line.name, id, claims, wake: !taken, add: addingCall(line, id, ids, delayMs, args) };
}

export function createLedger(parts: { redis: RedisStore; outcomes: Outcomes; pressure: Pressure }): Apply {
  const { redis, outcomes, pressure } = parts;
  const script = redis.script(
    BULL_SCRIPTS,
    new URL("measure.lua", import.meta.url),
    new URL("apply.lua", import.meta.url),
  );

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
      ids: [...endings.map(({ entry }) => entry.execution.id), ...ids],
      ending: endings.length,
      journals,
      noted: notes.map(([executionId]) => executionId),
      recent: recent.map(({ id, ttl }) => [id, ttl]),
      inboxes: [...inboxes.keys()],
      pace: line.paceMs,
      complete: completes ? completingCall(line, id, step, args) : undefined,
    };
  }

  return async (shard, jobs, held) => {
    const { holders, lines, paces, journal, journalState } = shardKeys(shard);
    const args: RedisArgument[] = [""];
    args[0] = JSON.stringify({
      shard,
      prefix: prefixesOf(shard),
      workChannel: channels.work,
      jobs: jobs.map((job) => describeJob(job, args)),
      held: held && describeHeld(held, args),
    });
    const text = await script<Buffer>([holders, lines, paces, journal, journalState], args);
    const { stale = false, duplicates, loads = [], journalBytes = 0 }: ScriptReply = JSON.parse(text.toString());

    pressure.noteJournal(shard, journalBytes);
    for (const [name, load, paceMs] of loads) {
      const { line } = jobs.find((job) => job.line.name === name) as NewJob;
      line.paceMs = paceMs;
      pressure.noteLoad(line, load);
    }
    if (held && !stale) for (const { record } of held.endings) outcomes.deliver(record);
    return { stale, duplicates: new Map(duplicates) };
  };
}
