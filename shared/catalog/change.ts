// A change is committed by compare-and-set on its section's stamp, and announced with an empty message on the catalog's
// channel. Each copy then reads it and answers `ID VERSION` there. The writer waits for every enrolled copy. One that
// stays silent is dead or frozen: it is struck off, so that it delays one change only, and enrols again when it next reads.

import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { channels } from "../redis/keys.ts";
import type { RedisArgument, RedisStore } from "../redis/store.ts";
import type { Catalog, Section, Write } from "./catalog.ts";
import type { Copy } from "./copy.ts";
import { CATALOG_FORMAT } from "./format.ts";
import { KEYS } from "./layout.ts";

type Commit = [version: number, copies: Buffer[]];

interface ChangeOptions {
  redis: RedisStore;
  log: Logger;
  copy: Copy;
  patienceMs: number;
}

export async function openChanges({ redis, log, copy, patienceMs }: ChangeOptions): Promise<Catalog["change"]> {
  const commit = redis.script(new URL("./commit.lua", import.meta.url));
  const answers = new EventEmitter().setMaxListeners(0);
  const versions = new LRUCache<string, number>({ max: 10_000 });
  await redis.subscribe(channels.catalog, (message) => {
    const [id, version] = String(message).split(" ");
    if (id) versions.set(id, Number(version));
    answers.emit("answer");
  });
  const turns = new Map<Section, Promise<unknown>>();

  async function decideAndCommit<Result>(
    section: Section,
    decide: (write: Write) => Promise<Result>,
  ): Promise<[Result, Commit?]> {
    for (;;) {
      const stamp = (await redis.client.hget(KEYS.state, section)) ?? "";
      await copy.refresh();
      const keys: string[] = [];
      const args: RedisArgument[] = [CATALOG_FORMAT, channels.catalog, section, stamp, randomUUID()];
      const result = await decide((command, key, ...own) => {
        keys.push(key);
        args.push(command, own.length, ...own);
      });
      if (keys.length === 0) return [result];
      const committed = await commit<Commit | null>([KEYS.state, KEYS.copies, ...keys], args);
      if (committed) return [result, committed];
    }
  }

  async function awaitCopies([version, copies]: Commit): Promise<void> {
    const silent = (): string[] => copies.map(String).filter((id) => (versions.get(id) ?? 0) < version);
    const signal = AbortSignal.timeout(patienceMs);
    while (silent().length > 0 && !signal.aborted) await once(answers, "answer", { signal }).catch(() => {});
    if (silent().length === 0) return;
    log.warn(
      { count: silent().length },
      "Some processes did not confirm a change of the catalog; they are dead or frozen",
    );
    await redis.client.srem(KEYS.copies, ...silent());
    await redis.client.publish(channels.catalog, "");
  }

  return async (section, decide) => {
    const turn = (turns.get(section) ?? Promise.resolve()).then(() => decideAndCommit(section, decide));
    turns.set(section, Promise.allSettled([turn]));
    const [result, committed] = await turn;
    // The change is made. Should Redis go away now, every copy reads it on reconnecting.
    if (committed) await Promise.allSettled([copy.refresh(), awaitCopies(committed)]);
    return result;
  };
}
