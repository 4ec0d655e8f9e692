import { randomUUID } from "node:crypto";
import type { Deployment, Revision } from "../../../shared/api/releases.ts";
import type { Write } from "../../../shared/catalog/catalog.ts";
import { pack } from "../../../shared/catalog/format.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import { Problem } from "../../../shared/model/problem.ts";
import { FIRST_DRAFT, type Release } from "../../../shared/model/release.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { awaitTriggers } from "../../../shared/triggers/deploy.ts";
import { summarise } from "./changes.ts";
import { readLibrary, withdraw } from "./library.ts";
import { type Candidate, deploymentOf, type Prepared, prepare } from "./prepare.ts";
import { chosenRevision, liveRevision, readVersion, type Stores, type Version } from "./store.ts";

const DRAFT_SECONDS = 7 * 86_400;

interface Deploy extends Pick<Revision, "author" | "message" | "commit" | "restores"> {
  candidate: Candidate;
  /** Throws if the candidate must not replace what is live. */
  guard?(live: Version): Promise<void>;
}

/** A bundle that was not sent must be stored already, and for good. */
async function requireBundles({ redis }: Stores, { builds, bundles }: Candidate, live: Version): Promise<void> {
  const known = new Set(live.snapshot.builds.map(({ bundle }) => bundle));
  const others = builds.filter(({ bundle }) => !bundles.has(bundle) && !known.has(bundle));
  const lifetimes = await Promise.all(others.map(({ bundle }) => redis.client.ttl(KEYS.bundle(bundle))));
  const missing = others.find((_, index) => lifetimes[index] !== -1);
  if (missing) throw new Problem(400, `The bundle of ${missing.file} was not sent, and the server does not have it`);
}

/** A trigger that comes back after it was removed is not paused. */
function dropPauses(before: Release, after: Pick<Release, "triggers">, write: Write): void {
  const kept = new Set(after.triggers.map(({ id }) => id));
  for (const { id } of before.triggers) if (!kept.has(id)) write("SREM", KEYS.paused, id);
}

function storeRevision(
  { release, snapshot, changes }: Prepared,
  { candidate, author, message, commit, restores }: Deploy,
  write: Write,
): void {
  const { project, revision } = release;
  const record: Revision = {
    revision,
    createdAt: new Date().toISOString(),
    author,
    origin: candidate.origin,
    message,
    commit,
    restores,
    summary: summarise(changes),
  };
  for (const [hash, text] of candidate.texts) write("HSET", KEYS.files(project), hash, pack(text));
  for (const [hash, bundle] of candidate.bundles) write("SET", KEYS.bundle(hash), pack(bundle));
  write("SET", KEYS.release(project, revision), pack(release));
  write("HSET", KEYS.snapshots(project), revision, pack(snapshot));
  write("RPUSH", KEYS.revisions(project), JSON.stringify(record));
  write("HSET", KEYS.current, project, `${revision} ${randomUUID()}`);
}

export const readLive = (stores: Stores, project: string): Promise<Version> =>
  readVersion(stores, project, liveRevision(stores, project));

/** Makes the candidate the live revision, in one step, and resolves when every process serves it. */
export async function deploy(context: ServiceContext, request: Deploy): Promise<Deployment> {
  const { candidate } = request;
  const { project } = candidate.project;
  const deployment = await context.catalog.change("releases", async (write) => {
    const live = await readLive(context, project);
    await request.guard?.(live);
    await requireBundles(context, candidate, live);
    const revision = (await context.redis.client.llen(KEYS.revisions(project))) + 1;
    const writes: Parameters<Write>[] = [];
    const prepared = await prepare(context, { candidate, live, revision, write: (...each) => void writes.push(each) });
    if (!prepared.changed) return deploymentOf(prepared, live.release.revision);
    for (const each of writes) write(...each);
    storeRevision(prepared, request, write);
    dropPauses(live.release, prepared.release, write);
    return deploymentOf(prepared, revision);
  });
  deployment.notes.push(...(await awaitTriggers(project, context)));
  return deployment;
}

/** Stores a release that manual runs can name, and that no trigger sees. Gives its revision. */
export async function storeDraft(context: ServiceContext, candidate: Candidate, base: Version): Promise<number> {
  const { client } = context.redis;
  const revision = FIRST_DRAFT - 1 + (await client.incr(KEYS.draftCount));
  const { release } = await prepare(context, { candidate, live: base, revision, isDraft: true });
  await Promise.all([
    // Neither command gives a lifetime to a bundle that a deploy has stored.
    ...[...candidate.bundles].flatMap(([hash, bundle]) => [
      client.set(KEYS.bundle(hash), pack(bundle), "EX", DRAFT_SECONDS, "NX"),
      client.expire(KEYS.bundle(hash), DRAFT_SECONDS, "GT"),
    ]),
    client.set(KEYS.release(release.project, revision), pack(release), "EX", DRAFT_SECONDS),
  ]);
  return revision;
}

/** Removes only the pointer: work in flight finishes, and a rollback brings the project back. Gives the revision that was live. */
export function undeploy(stores: Stores, project: string): Promise<number> {
  return stores.catalog.change("releases", async (write) => {
    const release = await stores.catalog.release(project, chosenRevision(stores, project));
    write("HDEL", KEYS.current, project);
    withdraw(await readLibrary(stores), project, new Set(), write);
    dropPauses(release, { triggers: [] }, write);
    return release.revision;
  });
}
