import type { RedisStore } from "../../../shared/redis/store.ts";
import { stateKeys } from "../../../shared/triggers/state.ts";

const DAY_MS = 86_400_000;
/** A folder can look empty for a while, as when a mount is lost. Its files must not all fire again when it is back. */
const FORGET_AFTER_MS = 30 * DAY_MS;

/** What a trigger knows of one path. `existing`: it was there at the first deploy. `settling`: it may still be growing. */
export interface Known {
  state: "existing" | "settling" | "fired";
  /** When it began to settle; otherwise about when it was last listed. */
  at: number;
  version: string;
}

/** It lives in Redis and is read a page at a time, so a poll holds no more for a larger folder. */
export interface FileMemory {
  read(paths: string[]): Promise<(Known | undefined)[]>;
  write(changes: Map<string, Known>): Promise<void>;
  /** Forgets files that are long gone. Call it after a listing that left nothing out. */
  sweep(): Promise<void>;
}

/** Whether it should be written again, to show that the file is still there. */
export const isAging = ({ at }: Known, now: number): boolean => now - at > DAY_MS;

function parse(text: string): Known {
  const [state, at, version] = JSON.parse(text);
  return { state, at, version };
}

export function openMemory({ client }: RedisStore, triggerId: string): FileMemory {
  const key = stateKeys(triggerId).files;
  let sweptAt = 0;
  return {
    read: async (paths) => (await client.hmget(key, ...paths)).map((text) => (text ? parse(text) : undefined)),
    async write(changes) {
      const fields = [...changes].flatMap(([path, { state, at, version }]) => [
        path,
        JSON.stringify([state, at, version]),
      ]);
      if (fields.length > 0) await client.hset(key, ...fields);
    },
    async sweep() {
      const now = Date.now();
      if (now - sweptAt < DAY_MS) return;
      sweptAt = now;
      for await (const fields of client.hscanStream(key, { count: 1000 }) as AsyncIterable<string[]>) {
        const gone = fields.filter(
          (_, index) => index % 2 === 0 && now - parse(fields[index + 1] as string).at > FORGET_AFTER_MS,
        );
        if (gone.length > 0) await client.hdel(key, ...gone);
      }
    },
  };
}
