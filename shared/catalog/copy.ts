import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { type ApiKey, routeKeyOf } from "../access/api-key.ts";
import type { Release } from "../model/release.ts";
import { channels } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import type { RouteKey } from "./catalog.ts";
import { CATALOG_FORMAT, requireKnownFormat, unpack } from "./format.ts";
import { KEYS } from "./layout.ts";

type Changed = Buffer[] | null;
type Reply = [state: (Buffer | null)[], current: Changed, paused: Changed, keys: Changed, secrets: Changed];

/** What one process holds of the catalog. Each part is replaced as a whole. */
export interface Copy {
  id: string;
  releases: Map<string, Release>;
  paused: Set<string>;
  /** By the hash of their tokens. */
  keys: Map<string, RouteKey>;
  secrets: Map<string, Map<string, string>>;
  listeners: (() => void)[];
  /** Resolves once the copy has all that was in Redis when this was called, and has said so on the channel. */
  refresh(): Promise<void>;
}

function pairsOf(flat: Buffer[]): [string, string][] {
  return Array.from({ length: flat.length / 2 }, (_, index) => [String(flat[index * 2]), String(flat[index * 2 + 1])]);
}

function groupSecrets(fields: [string, string][], before: Copy["secrets"]): Copy["secrets"] {
  const projects = Map.groupBy(fields, ([field]) => field.slice(0, field.indexOf("/")));
  return new Map(
    Array.from(projects, ([project, own]) => {
      const secrets = new Map(own.map(([field, sealed]) => [field.slice(project.length + 1), sealed]));
      const old = before.get(project);
      return [project, old && isDeepStrictEqual(old, secrets) ? old : secrets];
    }),
  );
}

export function createCopy({ redis, log }: { redis: RedisStore; log: Logger }): Copy {
  const read = redis.script(new URL("./read.lua", import.meta.url));
  let version = "";
  let stamps = ["", "", ""];
  let pointers = new Map<string, string>();

  async function follow([project, pointer]: [string, string]): Promise<[string, Release]> {
    const held = pointers.get(project) === pointer ? copy.releases.get(project) : undefined;
    if (held) return [project, held];
    return [
      project,
      unpack((await redis.client.getBuffer(KEYS.release(project, Number.parseInt(pointer, 10)))) as Buffer),
    ];
  }

  async function catchUp(): Promise<void> {
    const [state, current, paused, keys, secrets] = await read<Reply>(
      [KEYS.state, KEYS.copies, KEYS.current, KEYS.paused, KEYS.apiKeys, KEYS.secrets],
      [copy.id, ...stamps, CATALOG_FORMAT],
    );
    const [format, newVersion = "", ...newStamps] = state.map((field) => String(field ?? ""));
    requireKnownFormat(Number(format));
    if (current) {
      copy.releases = new Map(await Promise.all(pairsOf(current).map(follow)));
      pointers = new Map(pairsOf(current));
    }
    if (paused) copy.paused = new Set(paused.map(String));
    if (keys) copy.keys = new Map(pairsOf(keys).map(([hash, key]) => [hash, routeKeyOf(JSON.parse(key) as ApiKey)]));
    if (secrets) copy.secrets = groupSecrets(pairsOf(secrets), copy.secrets);
    stamps = newStamps;
    for (const listener of current || keys || secrets ? copy.listeners : []) {
      try {
        listener();
      } catch (error) {
        log.error({ err: error }, "A catalog listener failed");
      }
    }
    if (version !== newVersion) await redis.client.publish(channels.catalog, `${copy.id} ${newVersion}`);
    version = newVersion;
  }

  // One read runs at a time, and all who ask meanwhile share the next.
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  const copy: Copy = {
    id: randomUUID(),
    releases: new Map(),
    paused: new Set(),
    keys: new Map(),
    secrets: new Map(),
    listeners: [],
    refresh() {
      next ??= running.then(() => {
        next = undefined;
        return catchUp();
      });
      running = next.catch(() => {});
      return next;
    },
  };
  return copy;
}
