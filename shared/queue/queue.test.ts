import { afterEach, beforeAll, expect, test } from "vitest";
import { startFaultProxy } from "../../tests/support/fault-proxy.ts";
import { connectQueue, readJournal, releaseOf } from "../../tests/support/queue.ts";
import { until } from "../../tests/support/until.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { shardOf } from "../model/ids.ts";
import { createPayload, createPostPayload } from "../model/payload.ts";
import { planOf } from "./plan.ts";
import { finish } from "./progress.ts";

let valkey;
let opened = [];
beforeAll(async () => {
  valkey = await startValkey();
});
afterEach(async () => {
  for (const each of opened) await each.queue.working.intake.stop(0);
  await opened[0].redis.client.flushall();
  for (const each of opened) await each.close();
  opened = [];
});

async function open(env = {}, url = valkey.url) {
  opened.push(await connectQueue(url, { LOGICRAIL_LEASE: "1s", ...env }));
  return opened.at(-1);
}

async function consume({ queue }) {
  const batches = [];
  await queue.working.intake.start({ reserve: () => true, take: (_, batch) => batch && batches.push(batch) });
  return { batches, next: () => until(() => batches.shift()) };
}

function planFor(mode = "async") {
  const release = releaseOf({ a: {} }, { route: { type: "http", path: "/", mode, processes: ["a"] } });
  return planOf(release, release.triggers[0]);
}

const payload = createPostPayload(Buffer.from([0, 255, 10, 128]));

function end(batch, json = "1") {
  const commits = batch.executions.map(({ entry, progress }) => {
    progress.tasks[0].outcome = { status: "success", result: { json }, attempts: [] };
    return batch.commit({ entry, leaves: finish(entry, progress) });
  });
  return Promise.all(commits);
}

const journaled = async ({ redis, settings }) =>
  (await readJournal(redis, settings.shards)).flatMap(({ executions }) => executions);
const expireLock = ({ redis }, batch) => redis.client.del(batch.line.jobs.toKey(`${batch.id}:lock`));

test("a worker elsewhere gets the bytes, the submitter gets the outcome, and Redis keeps nothing of the execution", async () => {
  const [gateway, worker] = [await open(), await open()];
  const { id } = await gateway.queue.submit({ plan: planFor("sync"), payload, awaited: true });
  expect(await gateway.queue.outcome(id)).toMatchObject({ status: "queued" });

  const batch = await (await consume(worker)).next();
  expect(batch.executions[0].entry.payload).toEqual(payload);
  expect(await gateway.queue.outcome(id)).toMatchObject({ status: "running" });
  const waiting = gateway.queue.outcome(id, 30_000);
  await end(batch, "8202522731445525542");

  expect(await waiting).toMatchObject({ status: "success", tasks: [{ result: { json: "8202522731445525542" } }] });
  const left = (await gateway.redis.client.keys("*")).map((key) => key.split(":").at(-1));
  const bounded = [
    "queue",
    "journal",
    "journal-state",
    "id",
    "meta",
    "events",
    "marker",
    "stalled",
    "stalled-check",
    id,
  ];
  expect(left.filter((key) => !bounded.includes(key))).toEqual([]);
});

test("work of unknown cost travels alone, and quick work together", async () => {
  const unit = await open();
  const { batches, next } = await consume(unit);
  const plan = planFor();
  const submitTen = () => Promise.all(Array.from({ length: 10 }, () => unit.queue.submit({ plan, payload })));
  await submitTen();
  await until(() => batches.length === 10);
  batches[0].line.paceMs = 0.05;
  for (const batch of batches.splice(0)) await end(batch);

  await submitTen();
  expect((await next()).executions).toHaveLength(10);
});

/** Submits sync executions that travel together, to a worker in the same process. */
async function beginHere(unit, count) {
  const plan = planFor("sync");
  unit.queue.working.lines.of(plan, 0).paceMs = 0.01;
  const { promise: taken, resolve } = Promise.withResolvers();
  await unit.queue.working.intake.start({ reserve: () => true, take: (_, batch) => batch && resolve(batch) });
  const receipts = Array.from({ length: count }, () =>
    unit.queue.submit({ plan, payload, awaited: true, headStart: true }),
  );
  return { batch: await taken, receipts };
}

test("a sync execution that ends with its head start is answered only once it is in the journal", async () => {
  const unit = await open();
  const { batch, receipts } = await beginHere(unit, 2);
  void end(batch, "7");

  expect(await receipts[0]).toMatchObject({ outcome: { status: "success", tasks: [{ result: { json: "7" } }] } });
  expect(await journaled(unit)).toHaveLength(2);
  await batch.closed;
  expect(await unit.redis.client.keys("*jobs*")).toEqual([]);
});

test("those of a head start that go on are put in a job, which outlives their worker", async () => {
  const [first, second] = [await open(), await open()];
  const { batch, receipts } = await beginHere(first, 3);
  const [{ entry, progress }] = batch.executions;
  void batch.commit({ entry, leaves: finish(entry, progress) });
  const [ended, ...others] = await Promise.all(receipts);
  expect([ended.outcome.status, others[0].outcome]).toEqual(["cancelled", undefined]);
  expect(await second.queue.outcome(others[0].id)).toMatchObject({ status: "running" });

  await first.queue.working.intake.stop(0);
  await end(await (await consume(second)).next());
  const ids = (await journaled(second)).map(({ execution }) => execution.id);
  expect(ids).toEqual([ended, ...others].map(({ id }) => id));
  expect(await first.queue.outcome(others[1].id, 30_000)).toMatchObject({ status: "success" });
});

test.each(["end", "open"])(
  "a head start whose %s is not confirmed is answered with its id and no result",
  async (way) => {
    const proxy = await startFaultProxy(valkey.port);
    const direct = await open();
    const unit = await open({}, `redis://127.0.0.1:${proxy.port}`);
    const { batch, receipts } = await beginHere(unit, 1);
    proxy.setMode("lose-replies");
    const confirmed = way === "end" ? end(batch).then(([each]) => each) : batch.open();
    const { id } = batch.executions[0].entry.execution;
    const refused = expect(receipts[0]).rejects.toMatchObject({ status: 503, extra: { executionId: id } });
    await until(() => direct.queue.outcome(id));
    proxy.cut();

    await refused;
    expect(await confirmed).toBe(false);
    await batch.closed;
  },
);

test("one key gives one execution, from any gateway, and another body is refused", async () => {
  const gateways = [await open({ LOGICRAIL_SHARDS: "4" }), await open({ LOGICRAIL_SHARDS: "4" })];
  const plan = planFor();
  const send = ({ queue }, key, fingerprint = "same") =>
    queue.submit({ plan, payload, dedupe: { key, fingerprint, ttlMs: 60_000 } });
  const keys = Array.from({ length: 40 }, (_, index) => `key ${index}`);
  const receipts = await Promise.all(
    keys.map((key) => Promise.all([...gateways, ...gateways].map((each) => send(each, key)))),
  );

  for (const ofKey of receipts) {
    expect(new Set(ofKey.map(({ id }) => id)).size).toBe(1);
    expect(ofKey.filter(({ duplicate }) => !duplicate)).toHaveLength(1);
  }
  expect(new Set(receipts.map(([{ id }]) => shardOf(id))).size).toBeGreaterThan(1);
  expect((await gateways[0].queue.list({}, { limit: 1 })).total).toBe(40);
  await expect(send(gateways[0], "key 0", "other")).rejects.toMatchObject({ status: 422 });
  await expect(connectQueue(valkey.url)).rejects.toThrow("LOGICRAIL_SHARDS=4");
});

test("a worker whose job was taken over cannot record anything", async () => {
  const [slow, other] = [await open(), await open()];
  await slow.queue.submit({ plan: planFor(), payload });
  const slowConsumer = await consume(slow);
  const stale = await slowConsumer.next();
  await slow.queue.working.intake.start({ reserve: () => false });
  await expireLock(slow, stale);
  const fresh = await (await consume(other)).next();

  expect(await end(stale, '"stale"')).toEqual([false]);
  expect(await end(fresh, '"fresh"')).toEqual([true]);
  expect((await journaled(other)).map(({ tasks }) => tasks[0].result.json)).toEqual(['"fresh"']);
});

test("a worker whose lock lapsed keeps its work if nobody else has had it", async () => {
  const unit = await open();
  await unit.queue.submit({ plan: planFor(), payload });
  const { batches, next } = await consume(unit);
  const batch = await next();
  await expireLock(unit, batch);
  await until(() => batch.turn === 2);

  expect(await end(batch)).toEqual([true]);
  expect(batches).toEqual([]);
  expect(await journaled(unit)).toHaveLength(1);
});

test("a step whose reply is lost is applied once", async () => {
  const proxy = await startFaultProxy(valkey.port);
  const direct = await open();
  const worker = await open({}, `redis://127.0.0.1:${proxy.port}`);
  const { id } = await direct.queue.submit({ plan: planFor(), payload });
  const batch = await (await consume(worker)).next();

  proxy.setMode("lose-replies");
  const attempt = { status: "error", startedAt: 1, durationMs: 1, logics: [] };
  const committed = batch.commit({
    entry: batch.executions[0].entry,
    notes: [{ type: "attempt", task: 0, attempt, retryAt: 1 }],
  });
  await until(async () => (await direct.queue.read(id)).tasks[0].attempts.length > 0);
  proxy.setMode("pass");
  proxy.cut();

  expect(await committed).toBe(true);
  expect((await direct.queue.read(id)).tasks[0].attempts).toHaveLength(1);
});

test("a Redis that is out of memory, or has forgotten its scripts, loses no job", async () => {
  const unit = await open();
  const { next } = await consume(unit);
  const plan = planFor();
  await unit.queue.submit({ plan, payload });
  await end(await next());
  await unit.queue.submit({ plan, payload });
  const batch = await next();

  await unit.redis.client.config("SET", "maxmemory", "1");
  const ended = end(batch);
  await expect(unit.queue.submit({ plan, payload })).rejects.toMatchObject({ status: 503 });
  await unit.redis.client.script("FLUSH");
  await until(() => unit.redis.client.config("SET", "maxmemory", "0").catch(() => false));

  expect(await ended).toEqual([true]);
  expect(await journaled(unit)).toHaveLength(2);
  expect(await unit.queue.backlogs()).toEqual([]);
});

test.each([
  ["LOGICRAIL_MAX_BACKLOG", "3", 429],
  ["LOGICRAIL_MAX_BACKLOG_BYTES", "500", 429],
])("%s refuses by name until there is room, and only that trigger", async (limit, value, status) => {
  const unit = await open({ [limit]: value });
  const plan = planFor();
  const refusal = await until(() =>
    unit.queue.submit({ plan, payload }).then(
      () => false,
      (problem) => problem,
    ),
  );
  expect(refusal).toMatchObject({ status, message: expect.stringContaining(limit), extra: { retryAfter: 1 } });
  expect((await unit.queue.backlogs())[0].count).toBe(3);
  await unit.queue.submit({ plan: planFor(), payload });

  await unit.queue.cancel((await unit.queue.list({}, { limit: 9 })).items.map(({ execution }) => execution.id));
  await until(() => unit.queue.submit({ plan, payload }).catch(() => false));
});

test("a crowded sync route refuses calls once they wait too long", async () => {
  const { queue } = await open({ LOGICRAIL_MAX_SYNC_DELAY: "20ms" });
  const plan = planFor("sync");
  await Promise.all(Array.from({ length: 101 }, () => queue.submit({ plan, payload })));
  const refusal = await until(() =>
    queue.submit({ plan, payload }).then(
      () => false,
      (problem) => problem,
    ),
  );
  expect(refusal).toMatchObject({ status: 503, message: expect.stringContaining("LOGICRAIL_MAX_SYNC_DELAY") });
});

test("a full journal refuses new work by name", async () => {
  const unit = await open({ LOGICRAIL_MAX_JOURNAL: "100" });
  const plan = planFor();
  await unit.queue.submit({ plan, payload });
  await end(await (await consume(unit)).next());
  await expect(unit.queue.submit({ plan, payload })).rejects.toThrow("LOGICRAIL_MAX_JOURNAL");
});

test("a queued execution is cancelled with no worker, and its credentials stay out of history", async () => {
  const unit = await open();
  const headers = { authorization: "Basic abc", cookie: "a=b", accept: "text/plain" };
  const { id } = await unit.queue.submit({ plan: planFor(), payload: createPayload("http", { headers }) });
  expect((await unit.queue.read(id)).payload.fields).not.toContain("abc");

  expect(await unit.queue.cancel([id, "nonsense"])).toBe(1);
  expect(await unit.queue.cancel([id])).toBe(0);
  const [record, ...others] = await journaled(unit);
  expect([record.status, others]).toEqual(["cancelled", []]);
  expect(JSON.parse(record.payload.fields).headers).toEqual({
    authorization: "***",
    cookie: "***",
    accept: "text/plain",
  });
  expect(await unit.redis.client.keys("*:wait")).toEqual([]);
});

test("unfinished executions are listed newest first, by page and by filter", async () => {
  const { queue } = await open({ LOGICRAIL_SHARDS: "2" });
  const [plan, other] = [planFor(), planFor()];
  const submissions = Array.from({ length: 1200 }, (_, index) => ({
    plan: index % 2 ? other : plan,
    payload,
    key: `k${index % 3}`,
  }));
  const ids = (await Promise.all(submissions.map(queue.submit))).map(({ id }) => id);
  const idsOf = ({ items }) => items.map(({ execution }) => execution.id);
  const newest = ids.toSorted().reverse();

  const first = await queue.list({}, { limit: 5 });
  expect([idsOf(first), first.total]).toEqual([newest.slice(0, 5), 1200]);
  expect(idsOf(await queue.list({}, { limit: 5, before: newest[4] }))).toEqual(newest.slice(5, 10));
  expect((await queue.list({ projects: [plan.project], key: "k0" }, { limit: 5 })).total).toBe(200);
  expect((await queue.list({ status: "running" }, { limit: 5 })).total).toBe(0);
  expect((await queue.list({ to: Date.now() - 600_000 }, { limit: 5 })).total).toBe(0);
});
