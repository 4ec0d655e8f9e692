// Every Redis key and channel is named here. Keys with the same {tag} live on one node of a Redis Cluster, so one script
// may use them together.

import { shardTag } from "./shard-tag.ts";

const tagged =
  (tag: string) =>
  (...parts: (string | number)[]): string =>
    `lr:{${tag}}:${parts.join(":")}`;

function nameShardKeys(shard: number) {
  const key = tagged(shardTag(shard));
  return {
    /** Stream of finished work on its way to history. */
    journal: key("journal"),
    /** Hash: the journal's size in `bytes`, and whatever its reader must remember. */
    journalState: key("journal-state"),
    journalLease: key("journal-lease"),
    exportLease: key("export-lease"),
    /** Hash: the job that carries each execution, from its acceptance to its end. */
    holders: key("holders"),
    /** Hash: the payload bytes of each line that has unfinished executions. */
    lines: key("lines"),
    /** Hash: how long one execution of each line computes. */
    paces: key("paces"),
    /** Prefixes. */
    line: key("line", ""),
    cargo: key("cargo", ""),
    progress: key("progress", ""),
    outcome: key("outcome", ""),
    claim: key("claim", ""),
    jobs: key("jobs"),
    /** For `channels`. */
    work: key("work"),
    inbox: key("inbox", ""),
  };
}

type ShardKeys = ReturnType<typeof nameShardKeys>;
const keysByShard: ShardKeys[] = [];

/** A key for each execution is its prefix followed by the execution's id. */
export function shardKeys(shard: number): ShardKeys {
  keysByShard[shard] ??= nameShardKeys(shard);
  return keysByShard[shard];
}

/** Revisions, bundles, users, keys and secrets. */
export const catalogKey = tagged("catalog");

/** A trigger's lease, cursor, health and rate. */
export const triggerKey = (triggerId: string, ...parts: (string | number)[]): string => tagged(triggerId)(...parts);

/** A data process's permits and local storage. */
export const processKey = (processId: string, ...parts: (string | number)[]): string => tagged(processId)(...parts);

/** An agent's rate. */
export const agentKey = (project: string, agent: string, part: string): string => tagged(`${project}/${agent}`)(part);

/** Facts about the installation and its running services. */
export const unitKey = tagged("unit");

export const channels = {
  catalog: "lr:catalog",
  cancel: "lr:cancel",
  // These two are sharded, since a Redis Cluster sends any other message to all of its nodes.
  /** Tells workers which line has work. */
  work: (shard: number): string => shardKeys(shard).work,
  /** Messages for one process. */
  inbox: (shard: number, instanceId: string): string => shardKeys(shard).inbox + instanceId,
};
