// Separate services on one Valkey, and what happens when one of them is lost. Logic tells a server of the test each
// time that it runs, so a test sees re-runs that history rightly hides.
import { createServer } from "node:http";
import { Redis } from "ioredis";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { createUnit } from "./support/services.ts";
import { until } from "./support/until.ts";
import { startValkey } from "./support/valkey.ts";

const runs = [];
const witness = createServer((request, response) =>
  runs.push({ name: request.url.slice(1), answer: (text) => response.end(text) }),
);
const runsOf = (name) => runs.filter((run) => run.name === name);
const nthRun = (name, count) => until(() => runsOf(name)[count - 1]);

let valkey;
let unit;
let history;
const workers = [];

beforeAll(async () => {
  await new Promise((resolve) => witness.listen(0, "127.0.0.1", resolve));
  valkey = await startValkey();
  unit = await createUnit({ redisUrl: valkey.url, env: { LOGICRAIL_LEASE: "1s" } });
  await unit.serve(["control", "gateway"]);
  history = await unit.serve(["history"]);
  const http = (path, mode) => ({ type: "http", path, mode, wait: "1m", auth: "public", processes: ["work"] });
  await unit.deploy({
    "logicrail.yaml": {
      project: "recovery",
      agents: { witness: { type: "http", url: `http://127.0.0.1:${witness.address().port}` } },
      processes: { work: { logic: [{ file: "work.js", agents: ["witness"] }] } },
      triggers: { now: http("/now", "sync"), later: http("/later", "async") },
    },
    "work.js": `async function main({ name, busyMs = 0, size = 0 }) {
      await EventAgent.emit([{ labelName: "Ran", sourceDID: "work", targetDID: name ?? "quick" }]);
      if (!name) return { text: "x".repeat(size) };
      const answer = await (await (await HttpAgent.acquire("witness")).fetch(name)).text();
      for (const until = Date.now() + busyMs; Date.now() < until; );
      return { answer };
    }`,
  });
});
afterEach(async () => {
  await Promise.all(workers.splice(0).map((worker) => worker.stop("SIGKILL")));
});
afterAll(() => witness.close().closeAllConnections());

async function addWorker(env) {
  const worker = await unit.serve(["worker"], env);
  workers.push(worker);
  return worker;
}
const submit = async (json) => (await unit.gateway("/later", { json })).body._metadata.executionId;
const result = async (id) => (await unit.gateway(`/_executions/${id}?wait=50s`)).body.data;

async function expectRecordedOnce(id) {
  expect((await unit.api(`/executions/${id}`)).body.tasks[0].attempts).toHaveLength(1);
  expect((await unit.api(`/events?execution=${id}`)).body.total).toBe(1);
}

test("a task that computes for longer than the lease runs once", async () => {
  await Promise.all([addWorker({ LOGICRAIL_LEASE: "2s" }), addWorker({ LOGICRAIL_LEASE: "2s" })]);
  const id = await submit({ name: "busy", busyMs: 3500 });
  (await nthRun("busy", 1)).answer("first");
  expect([await result(id), runsOf("busy").length]).toEqual([{ answer: "first" }, 1]);
});

test("a frozen worker that comes back after another took over changes nothing", async () => {
  const frozen = await addWorker();
  const id = await submit({ name: "frozen" });
  const stale = await nthRun("frozen", 1);
  process.kill(frozen.child.pid, "SIGSTOP");
  stale.answer("stale");
  await addWorker();
  const fresh = await nthRun("frozen", 2);
  process.kill(frozen.child.pid, "SIGCONT");
  await frozen.stop("SIGTERM");
  fresh.answer("fresh");

  expect(await result(id)).toEqual({ answer: "fresh" });
  await expectRecordedOnce(id);
});

test("tasks finish after three workers in a row die holding them, and a finished one does not run again", async () => {
  const names = ["early", "b", "c"];
  const ids = await Promise.all(names.map((name) => submit({ name })));
  for (const death of [1, 2, 3]) {
    const worker = await addWorker();
    await Promise.all([nthRun("b", death), nthRun("c", death)]);
    if (death === 1) {
      (await nthRun("early", 1)).answer("early");
      await result(ids[0]);
    }
    await worker.stop("SIGKILL");
  }
  await addWorker();
  for (const name of ["b", "c"]) (await nthRun(name, 4)).answer(name);

  expect(await Promise.all(ids.map(result))).toEqual(names.map((answer) => ({ answer })));
  expect(runsOf("early")).toHaveLength(1);
  for (const id of ids) await expectRecordedOnce(id);
});

test("a sync call that began in its gateway's own worker is kept before it calls an agent", async () => {
  const both = await unit.serve(["gateway", "worker"]);
  workers.push(both);
  const call = fetch(`${both.gatewayUrl}/now`, { method: "POST", body: '{"name":"begun"}' }).catch(() => "cut off");
  await nthRun("begun", 1);
  await both.stop("SIGKILL");
  expect(await call).toBe("cut off");

  const [{ id }] = (await unit.api("/executions?project=recovery&limit=1")).body.items;
  await addWorker();
  (await nthRun("begun", 2)).answer("again");
  expect(await result(id)).toEqual({ answer: "again" });
  await expectRecordedOnce(id);
});

test("SIGTERM lets work in flight finish, and hands back what outlasts the grace period", async () => {
  const worker = await addWorker({ LOGICRAIL_GRACE: "2s", LOGICRAIL_LEASE: "1h" });
  const [short, long] = [await submit({ name: "short" }), await submit({ name: "long" })];
  const [run] = await Promise.all([nthRun("short", 1), nthRun("long", 1)]);
  const stopped = worker.stop("SIGTERM");
  run.answer("in time");
  expect([await result(short), await stopped]).toEqual([{ answer: "in time" }, 0]);

  await addWorker();
  (await nthRun("long", 2)).answer("elsewhere");
  expect([await result(long), runsOf("short").length]).toEqual([{ answer: "elsewhere" }, 1]);
});

test("while Redis restarts under load callers get 503, and all that was accepted finishes with no other restart", async () => {
  await addWorker();
  const held = unit.gateway("/now", { json: { name: "across" } });
  const across = await nthRun("across", 1);
  const replies = [];
  let sending = true;
  const senders = Array.from({ length: 4 }, async () => {
    while (sending) replies.push(await unit.gateway("/later", { json: {} }));
  });
  await until(() => replies.length > 100);
  await valkey.stop();
  await until(() => replies.at(-1).status === 503);
  across.answer("kept");
  await valkey.start();
  await until(() => replies.at(-1).status === 202);
  sending = false;
  await Promise.all(senders);

  expect(
    replies.filter(({ status, headers }) => status !== 202 && !(status === 503 && headers.has("retry-after"))),
  ).toEqual([]);
  for (const { body } of replies.filter(({ status }) => status === 202))
    expect(await result(body._metadata.executionId)).toEqual({ text: "" });
  await until(() => runsOf("across").map((run) => run === across || run.answer("kept")) && Promise.race([held, false]));
  expect((await held).body.data).toEqual({ answer: "kept" });
});

test("executions go on while history is down, reach it afterwards, and leave Redis as it was", async () => {
  await addWorker();
  const redis = new Redis(valkey.url);
  const used = async () => Number(/used_memory:(\d+)/.exec(await redis.info("memory"))[1]);
  const stored = async () => (await unit.api("/executions?project=recovery&status=success&limit=1")).body.total;
  const [baseline, before] = [await used(), await stored()];

  await history.stop("SIGKILL");
  for (let round = 0; round < 10; round++) {
    const replies = await Promise.all(
      Array.from({ length: 50 }, () => unit.gateway("/now", { json: { size: 100_000 } })),
    );
    expect(replies.filter(({ body }) => body.data.text.length === 100_000)).toHaveLength(50);
  }
  expect(await used()).toBeGreaterThan(baseline + 40 * 2 ** 20);
  await history.start();

  expect(await stored()).toBe(before + 500);
  await until(async () => (await used()) < baseline + 2 * 2 ** 20);
  redis.disconnect();
});
