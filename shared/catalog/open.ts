import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { hashOfToken } from "../access/token.ts";
import { Problem } from "../model/problem.ts";
import { channels } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import type { Catalog } from "./catalog.ts";
import { openChanges } from "./change.ts";
import { createCopy } from "./copy.ts";
import { unpack } from "./format.ts";
import { KEYS, secretField } from "./layout.ts";

/** Covers a message or a read that was lost although the connection stayed up. */
const POLL_MS = 5_000;
const CACHED_PACKED_BYTES = 8 * 2 ** 20;
const NO_SECRETS: ReadonlyMap<string, string> = new Map();

interface CatalogOptions {
  redis: RedisStore;
  log: Logger;
  /** How long a change waits for a process that does not confirm it. */
  patienceMs?: number;
}

export async function openCatalog({ redis, log, patienceMs = 5_000 }: CatalogOptions): Promise<Catalog> {
  const copy = createCopy({ redis, log });
  const change = await openChanges({ redis, log, copy, patienceMs });
  const immutable = new LRUCache<string, object, string>({
    maxSize: CACHED_PACKED_BYTES,
    ignoreFetchAbort: true,
    async fetchMethod(key, _stale, { options, context: whyMissing }) {
      const packed = await redis.client.getBuffer(key);
      if (!packed) throw new Problem(404, whyMissing);
      options.size = Math.min(packed.length, CACHED_PACKED_BYTES);
      return unpack(packed);
    },
  });
  const load = <Value>(key: string, whyMissing: string): Promise<Value> =>
    immutable.forceFetch(key, { context: whyMissing }) as Promise<Value>;

  let isOpen = true;
  function refresh(): void {
    if (!isOpen) return;
    copy.refresh().catch((error: Error) => {
      if (isOpen && redis.client.status === "ready")
        log.warn({ cause: error.message }, "The catalog could not be read");
    });
  }
  await redis.subscribe(channels.catalog, (message) => message.length === 0 && refresh());
  redis.onReconnect(refresh);
  await copy.refresh();
  const poll = setInterval(refresh, POLL_MS).unref();

  return {
    releases: () => copy.releases,
    async release(project, revision) {
      const current = copy.releases.get(project);
      if (current?.revision === revision) return current;
      return load(KEYS.release(project, revision), `Project "${project}" has no revision ${revision}`);
    },
    bundle: (hash) => load(KEYS.bundle(hash), `There is no bundle ${hash}`),
    isPaused: (triggerId) => copy.paused.has(triggerId),
    findKey: (token) => copy.keys.get(hashOfToken(token)),
    sealedSecrets: (project) => copy.secrets.get(project) ?? NO_SECRETS,
    setPaused: (triggerId, paused) =>
      change("releases", async (write) => write(paused ? "SADD" : "SREM", KEYS.paused, triggerId)),
    setSecret: (project, name, sealed) =>
      change("secrets", async (write) => write("HSET", KEYS.secrets, secretField(project, name), sealed)),
    deleteSecret: (project, name) =>
      change("secrets", async (write) => {
        const exists = copy.secrets.get(project)?.has(name) ?? false;
        if (exists) write("HDEL", KEYS.secrets, secretField(project, name));
        return exists;
      }),
    change,
    onChange: (listener) => void copy.listeners.push(listener),
    async close() {
      // A read that is still to come would enrol this copy again.
      isOpen = false;
      clearInterval(poll);
      await copy.refresh().catch(() => {});
      await redis.client.srem(KEYS.copies, copy.id).catch(() => {});
      // A change that is already waiting for this copy need wait no longer.
      await redis.client.publish(channels.catalog, `${copy.id} Infinity`).catch(() => {});
    },
  };
}
