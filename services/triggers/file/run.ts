import { setTimeout as sleep } from "node:timers/promises";
import { openStore } from "../../../shared/agents/files/open-store.ts";
import type { FileStore } from "../../../shared/agents/files/store.ts";
import { fileNode } from "../../../shared/lineage/nodes.ts";
import { createPayload } from "../../../shared/model/payload.ts";
import { triggerKey } from "../../../shared/redis/keys.ts";
import { stateKeys } from "../../../shared/triggers/state.ts";
import type { Occurrence } from "../firing.ts";
import type { Watch } from "../watch.ts";
import { isAging, type Known, openMemory } from "./memory.ts";
import { patternsOf } from "./pattern.ts";
import { type FoundFile, walk } from "./walk.ts";

const SETTLE_MS = { least: 2_000, most: 10_000 };
const TURN_MS = { least: 2_000, most: 30_000 };
/** Pages can be far apart in a large tree, but a server that sends none for this long has hung. */
const STALLED_MS = 120_000;

const within = (ms: number, { least, most }: typeof TURN_MS): number => Math.min(Math.max(ms, least), most);

/** Replicas take turns only to save listings. If two list at once, both fire the same names, which start one execution. */
export async function run(watch: Watch<"file">): Promise<void> {
  const { release, trigger, agent, since, context, monitor, signal } = watch;
  const { redis } = context;
  const memory = openMemory(redis, trigger.id);
  const { state } = stateKeys(trigger.id);
  const turn = redis.script(new URL("turn.lua", import.meta.url));
  const takeTurn = (): Promise<number> =>
    turn([triggerKey(trigger.id, "turn")], [redis.instanceId, within(trigger.every, TURN_MS)]);
  const hasLooked = (): Promise<number> => redis.client.hexists(state, "firstLook");
  // An object appears in S3 whole or not at all.
  const settleMs = trigger.settle ?? (/^\s*s3:/i.test(agent.config.url) ? 0 : within(trigger.every, SETTLE_MS));
  let isSettling = false;

  /** An ETag alone stays the same when the same bytes are dropped again. */
  const versionOf = ({ version, modifiedAt }: FoundFile): string => `${version} ${modifiedAt}`;

  const occurrenceOf = (file: FoundFile): Occurrence => ({
    name: `${versionOf(file)} ${file.path}`,
    payload: createPayload("file", { ...file, modifiedAt: new Date(file.modifiedAt).toISOString() }),
    key: file.path,
    source: fileNode(release.project, agent.stated, file.path),
  });

  /** Notes what was there before the deploy, matching or not, so that mending the pattern later fires only what came since. */
  async function noteExisting(files: FoundFile[], known: (Known | undefined)[]): Promise<void> {
    // Once another replica has finished its look the deploy has returned, and this page may hold new files.
    if (await hasLooked()) return;
    const existing = files.filter(({ modifiedAt }, index) => !known[index] && modifiedAt < since);
    await memory.write(
      new Map(existing.map((file) => [file.path, { state: "existing", at: Date.now(), version: versionOf(file) }])),
    );
  }

  async function fireChanged(files: FoundFile[], known: (Known | undefined)[], listedAt: number): Promise<void> {
    const now = Date.now();
    const changes = new Map<string, Known>();
    const due: Occurrence[] = [];
    for (const [index, file] of files.entries()) {
      const version = versionOf(file);
      const last = known[index]?.version === version ? known[index] : undefined;
      if (last?.state === "fired" || (last?.state === "existing" && !trigger.existing)) {
        if (isAging(last, now)) changes.set(file.path, { ...last, at: now });
      } else if (settleMs === 0 || (last && listedAt - last.at >= settleMs)) {
        due.push(occurrenceOf(file));
        changes.set(file.path, { state: "fired", at: now, version });
      } else {
        isSettling = true;
        if (!last) changes.set(file.path, { state: "settling", at: now, version });
      }
    }
    await Promise.all(due.map((occurrence) => watch.fire(occurrence, signal)));
    await memory.write(changes);
    await watch.passed(due.map(({ name }) => name));
  }

  /** Gives the error of a folder that it had to leave out, if there was one. */
  async function list(store: FileStore, withOthers: boolean, take: typeof fireChanged): Promise<Error | undefined> {
    const stall = new AbortController();
    const abort = (): void => stall.abort(new Error(`the server sent nothing for ${STALLED_MS / 1000}s`));
    let timer = setTimeout(abort, STALLED_MS);
    let failure: Error | undefined;
    function onError(folder: string, error: unknown): void {
      failure = new Error(`the folder "${folder}" cannot be listed: ${(error as Error).message}`);
    }
    const listedAt = Date.now();
    const patterns = patternsOf(trigger.match);
    try {
      for await (const files of walk({
        store,
        patterns,
        withOthers,
        onError,
        signal: AbortSignal.any([signal, stall.signal]),
      })) {
        clearTimeout(timer);
        if (files.length > 0) {
          const [known] = await Promise.all([memory.read(files.map(({ path }) => path)), takeTurn()]);
          await take(files, known, listedAt);
        }
        timer = setTimeout(abort, STALLED_MS);
      }
    } finally {
      clearTimeout(timer);
    }
    return failure;
  }

  async function poll(store: FileStore): Promise<Error | undefined> {
    if (!trigger.existing && !(await hasLooked())) {
      await list(store, true, noteExisting);
      await redis.client.hset(state, "firstLook", "");
    }
    const startedAt = performance.now();
    const failure = await list(store, false, fireChanged);
    monitor.polled(performance.now() - startedAt);
    if (!failure) await memory.sweep();
    return failure;
  }

  const lazyStore = openStore(agent, context);
  try {
    while (!signal.aborted) {
      isSettling = false;
      const failure = (await takeTurn()) ? await poll(await lazyStore.get()) : undefined;
      if (failure) monitor.suffer("source", failure);
      else monitor.recover("source");
      await sleep(isSettling ? Math.min(settleMs, trigger.every) : trigger.every, undefined, { signal });
    }
  } finally {
    await lazyStore.close((store) => store.close());
  }
}
