import type { Outcome } from "../model/execution.ts";
import { shardOf } from "../model/ids.ts";
import { shardKeys } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import { decodeHeads, decodePayloads } from "./cargo.ts";
import type { Entry } from "./entry.ts";
import type { Line, Lines } from "./lines.ts";
import { prefixesOf } from "./prefixes.ts";
import { CANCEL_NOTE, type Progress, progressOf } from "./progress.ts";

type Row = [job: number, notesOrOutcome: Buffer[] | Buffer | null];
type JobRow = [name: Buffer, locked: number, turn: number, heads: Buffer, payloads: Buffer | null];

export interface JobState {
  line: Line;
  id: string;
  turn: number;
  locked: boolean;
}

export interface OpenState {
  job: JobState;
  entry: Entry;
  progress: Progress;
}

export interface Glance {
  /** Present while the execution is open. */
  job?: JobState;
  /** Absent if the execution ended a while ago, or never was. */
  outcome?: Outcome;
}

/** Reads executions of one shard from Redis. */
export interface Reader {
  /** Without payload and progress. */
  glance(shard: number, ids: string[]): Promise<Glance[]>;
  /** Undefined for each that is not open. */
  read(shard: number, ids: string[]): Promise<(OpenState | undefined)[]>;
  /** Those, of any shards, that are open and have been cancelled. */
  cancelled(ids: string[]): Promise<string[]>;
}

export function createReader(redis: RedisStore, lines: Lines): Reader {
  const script = redis.script(new URL("read.lua", import.meta.url));

  /** Without `all`, an entry has no payload. */
  async function readRows(shard: number, depth: "heads" | "all", ids: string[]) {
    const args = [JSON.stringify(prefixesOf(shard)), depth, ...ids];
    const [rows, jobRows] = await script<[Row[], JobRow[]]>([shardKeys(shard).holders], args);
    const jobs = jobRows.map(([name, locked, turn, heads, payloads]) => {
      const [lineName, id] = name.toString().split(":") as [string, string];
      const job: JobState = { line: lines.named(shard, lineName), id, turn, locked: locked === 1 };
      const bodies = payloads && decodePayloads(payloads);
      const entries = decodeHeads(heads).map((head, index) => ({ ...head, payload: bodies?.[index] }) as Entry);
      return { job, entries: new Map(entries.map((entry) => [entry.execution.id, entry])) };
    });
    return rows.map(([number, more], index) => {
      const carrier = jobs[number - 1];
      return { job: carrier?.job, entry: carrier?.entries.get(ids[index] as string), more };
    });
  }

  return {
    async glance(shard, ids) {
      return (await readRows(shard, "heads", ids)).map(({ job, entry, more }) => {
        if (!job || !entry) return { outcome: more ? JSON.parse(more.toString()) : undefined };
        const { execution } = entry;
        const status = job.locked ? "running" : "queued";
        return { job, outcome: { execution, status, tasks: execution.plan.tasks.map(() => ({ status })) } };
      });
    },
    async cancelled(ids) {
      const note = JSON.stringify(CANCEL_NOTE);
      const found = await Promise.all(ids.map((id) => redis.client.lpos(shardKeys(shardOf(id)).progress + id, note)));
      return ids.filter((_, index) => found[index] !== null);
    },
    async read(shard, ids) {
      return (await readRows(shard, "all", ids)).map(({ job, entry, more }) => {
        if (!job || !entry) return undefined;
        const notes = (more as Buffer[]).map((note) => JSON.parse(note.toString()));
        return { job, entry, progress: progressOf(entry.execution.plan, notes) };
      });
    },
  };
}
