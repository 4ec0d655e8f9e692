import type { Outcome } from "../model/execution.ts";
import { shardOf } from "../model/ids.ts";
import { shardKeys } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import { decodeHead, decodePayload, type Entry } from "./entry.ts";
import type { Line, Lines } from "./lines.ts";
import { prefixesOf } from "./prefixes.ts";
import { CANCEL_NOTE, type Progress, progressOf } from "./progress.ts";

type Row = [holder: Buffer, head: Buffer, locked: number, turn: number, payload: Buffer, notes: Buffer[]];
type EndedRow = [holder: null, outcome: Buffer | null];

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

  function rowsOf(shard: number, depth: "head" | "all", ids: string[]): Promise<(Row | EndedRow)[]> {
    const { holders, executions, payloads } = shardKeys(shard);
    return script([holders, executions, payloads], [JSON.stringify(prefixesOf(shard)), depth, ...ids]);
  }

  function jobOf(shard: number, [holder, , locked, turn]: Row): JobState {
    const [name, id] = holder.toString().split(":") as [string, string];
    return { line: lines.named(shard, name), id, turn, locked: locked === 1 };
  }

  return {
    async glance(shard, ids) {
      return (await rowsOf(shard, "head", ids)).map((row) => {
        if (!row[0]) return { outcome: row[1] ? JSON.parse(row[1].toString()) : undefined };
        const job = jobOf(shard, row);
        const { execution } = decodeHead(row[1]);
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
      return (await rowsOf(shard, "all", ids)).map((row) => {
        if (!row[0]) return undefined;
        const { execution, replyTo } = decodeHead(row[1]);
        const notes = row[5].map((note) => JSON.parse(note.toString()));
        const entry = { execution, payload: decodePayload(row[4]), replyTo };
        return { job: jobOf(shard, row), entry, progress: progressOf(execution.plan, notes) };
      });
    },
  };
}
