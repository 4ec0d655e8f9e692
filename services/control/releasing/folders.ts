// The revision that each of a project's folders last deployed or pulled.
import type { Manifest } from "../../../shared/api/releases.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import type { Stores } from "./store.ts";

/** Stands for the last deploy from any folder. */
const ANY_FOLDER = "*";

type Seen = Manifest["lastFolder"];

export async function readSeen({ redis }: Stores, project: string, folder = ANY_FOLDER): Promise<Seen> {
  return JSON.parse((await redis.client.hget(KEYS.folders(project), folder)) ?? "null");
}

/** A folder that the server has never seen, such as a fresh checkout, is taken to be as new as the last deploy from any. */
export async function revisionSeenBy(stores: Stores, project: string, folder: string): Promise<number> {
  return ((await readSeen(stores, project, folder)) ?? (await readSeen(stores, project)))?.revision ?? 0;
}

export async function markDeployed({ redis }: Stores, project: string, folder: string, seen: Seen): Promise<void> {
  await redis.client.hset(KEYS.folders(project), folder, JSON.stringify(seen), ANY_FOLDER, JSON.stringify(seen));
}

export async function markPulled({ redis }: Stores, project: string, folder: string, revision: number): Promise<void> {
  await redis.client.hset(KEYS.folders(project), folder, JSON.stringify({ revision }));
}
