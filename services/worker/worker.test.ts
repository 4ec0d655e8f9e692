// The worker on a real Valkey, with a script in place of the sandbox, so that a test decides how each attempt goes.
import * as fc from "fast-check";
import { afterEach, beforeAll, expect, test } from "vitest";
import { createPostPayload } from "../../shared/model/payload.ts";
import { planOf } from "../../shared/queue/plan.ts";
import { connectQueue, readJournal, releaseOf } from "../../tests/support/queue.ts";
import { until } from "../../tests/support/until.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { startWorker } from "./worker.ts";

let valkey;
let stops = [];
beforeAll(async () => {
  valkey = await startValkey();
});
async function stopAll() {
  for (const stop of stops.splice(0).reverse()) await stop();
}
afterEach(stopAll);

const never = new Promise(() => {});
const event = (target) => ({
  label: "L",
  source: "s",
  target,
  meta: "",
  type: "default",
  sequence: 0,
  timestamp: 1,
  logic: { id: "", name: "logic", revision: 1 },
});
const call = (host, agent = "other", args = {}) =>
  host.call({ logic: 0, agent, method: "invoke", json: JSON.stringify(args) });

/** `logic` plays an attempt: it returns the result or throws. */
async function startUnit(release, logic, env = {}) {
  const gateway = await connectQueue(valkey.url, env);
  await gateway.redis.client.flushall();
  stops = [gateway.close];
  const catalog = {
    releases: () => new Map([[release.project, release]]),
    release: async () => release,
    isPaused: () => false,
  };
  const agents = { open: () => ({ call: async () => ({ json: "null" }), close: async () => [] }) };
  const sandbox = {
    run(request) {
      const { promise: outcome, resolve } = Promise.withResolvers();
      const settle = (status, more) =>
        resolve({
          attempt: { status, error: more?.error, startedAt: 1, durationMs: 1, logics: [] },
          computeMs: 0.01,
          ...more,
        });
      request.onWait();
      logic(request, request.connect()).then(
        (value) => settle("success", { result: { json: JSON.stringify(value ?? null) } }),
        (error) => settle("error", { error: { name: "Error", message: error.message }, ...error }),
      );
      return { outcome, cancel: () => settle("cancelled") };
    },
  };
  return {
    queue: gateway.queue,
    async addWorker() {
      const context = await connectQueue(valkey.url, { LOGICRAIL_GRACE: "0ms", ...env });
      const worker = await startWorker({ ...context, catalog }, { sandbox, agents });
      let stopped;
      const stop = () => (stopped ??= worker.stop().then(context.close));
      stops.push(stop);
      return { stop, context, worker };
    },
    submit: async (body = "") =>
      (
        await gateway.queue.submit({
          plan: planOf(release, release.triggers[0]),
          payload: createPostPayload(Buffer.from(body)),
          awaited: true,
        })
      ).id,
    async settled() {
      await until(async () => (await gateway.queue.backlogs()).length === 0);
      const entries = await readJournal(gateway.redis);
      return { executions: entries.flatMap((each) => each.executions), events: entries.flatMap((each) => each.events) };
    },
  };
}

const route = (processes, more) => ({ route: { type: "http", path: "/", processes, ...more } });

test("whatever attempts do and whenever workers are lost, each task, event and child is recorded once", async () => {
  const run = fc.record({
    emits: fc.array(fc.constantFrom("x", "y"), { maxLength: 3 }),
    invokes: fc.array(fc.constantFrom("1", "2"), { maxLength: 2 }),
    ending: fc.constantFrom("succeeds", "throws", "throws", "throws for good", "loses its worker"),
  });
  const task = fc.record({ attempts: fc.integer({ min: 1, max: 3 }), runs: fc.array(run, { maxLength: 4 }) });
  await fc.assert(
    fc.asyncProperty(fc.array(task, { minLength: 1, maxLength: 3 }), fc.boolean(), async (tasks, parallel) => {
      const names = tasks.map((_, index) => `p${index}`);
      const processes = tasks.map(({ attempts }, index) => [
        names[index],
        { retry: { attempts, backoffMs: 1, maxBackoffMs: 2 } },
      ]);
      const release = releaseOf({ ...Object.fromEntries(processes), child: {} }, route(names, { parallel }));
      const played = tasks.map(() => []);
      let worker;
      let replacing = Promise.resolve();
      const unit = await startUnit(release, async ({ process, attempt }, host) => {
        const position = names.indexOf(process.name);
        if (position === -1) return;
        const script = tasks[position].runs[played[position].length] ?? { emits: [], invokes: [], ending: "succeeds" };
        const record = { ...script, attempt, reached: false };
        played[position].push(record);
        host.emit(script.emits.map(event));
        await call(host, "process", {
          process: "child",
          payloads: script.invokes.map((each) => `[${position},${each}]`),
        });
        record.reached = true;
        if (script.ending === "succeeds") return attempt;
        if (script.ending !== "loses its worker")
          throw Object.assign(new Error("no"), { retryable: script.ending === "throws" });
        replacing = replacing.then(async () => {
          await worker.stop();
          worker = await unit.addWorker();
        });
        await never;
      });
      worker = await unit.addWorker();
      const id = await unit.submit();
      const { executions, events } = await unit.settled();
      await replacing;
      await stopAll();

      const [record, ...doubles] = executions.filter(({ execution }) => execution.id === id);
      expect(doubles).toEqual([]);
      for (const [position, { status, attempts, result }] of record.tasks.entries()) {
        const runs = played[position];
        expect(attempts.length).toBeLessThanOrEqual(tasks[position].attempts);
        expect(attempts.slice(0, -1).every((each) => each.status === "error")).toBe(true);
        expect(runs.at(-1).attempt).toBe(attempts.length);
        expect(status).toBe(runs.at(-1).ending === "succeeds" ? "success" : "error");
        if (status === "success") expect(result.json).toBe(String(attempts.length));
        else if (runs.at(-1).ending === "throws") expect(attempts.length).toBe(tasks[position].attempts);

        // As many of each as the run with the most of it made. A run that was cut off may have recorded its own, or not.
        const expectOnce = (count, key, value) => {
          const most = (some) => Math.max(0, ...some.map((each) => each[key].filter((item) => item === value).length));
          expect(count).toBeGreaterThanOrEqual(most(runs.filter(({ reached }) => reached)));
          expect(count).toBeLessThanOrEqual(most(runs));
        };
        const stored = events.filter(({ process }) => process.name === names[position]).flatMap((each) => each.events);
        for (const value of ["x", "y"])
          expectOnce(stored.filter(({ target }) => target === value).length, "emits", value);
        for (const value of ["1", "2"]) {
          expectOnce(
            executions.filter(({ payload }) => `${payload.data}` === `[${position},${value}]`).length,
            "invokes",
            value,
          );
        }
      }
    }),
    { seed: 7, numRuns: 60 },
  );
});

test("a finished task is not run again when its worker is lost during the next", async () => {
  const ran = [];
  const unit = await startUnit(releaseOf({ a: {}, b: {} }, route(["a", "b"])), async ({ process }) => {
    if (ran.push(process.name) === 2) await never;
  });
  const first = await unit.addWorker();
  await unit.submit();
  await until(() => ran.length === 2);
  await first.stop();
  await unit.addWorker();

  expect((await unit.settled()).executions[0].tasks.map(({ attempts }) => attempts.length)).toEqual([1, 1]);
  expect(ran).toEqual(["a", "b", "b"]);
});

test("concurrency holds across workers, and every waiting task gets its turn", async () => {
  let [running, most] = [0, 0];
  const unit = await startUnit(releaseOf({ a: { concurrency: 3 } }, route(["a"])), async () => {
    most = Math.max(most, ++running);
    await until(() => most >= 3);
    await new Promise((resolve) => setTimeout(resolve, 3));
    running--;
  });
  await Promise.all([unit.addWorker(), unit.addWorker()]);
  const ids = await Promise.all(Array.from({ length: 60 }, () => unit.submit()));
  await unit.queue.cancel(ids.slice(50, 55));

  const { executions } = await unit.settled();
  expect(most).toBe(3);
  expect(executions).toHaveLength(60);
  expect(executions.filter(({ status }) => status === "success").length).toBeGreaterThanOrEqual(55);
});

test("a parent that waits gives its one slot and its one permit to its children", async () => {
  const unit = await startUnit(
    releaseOf({ a: { concurrency: 1 } }, route(["a"])),
    async ({ payload }, host) => {
      const depth = Number(payload.data);
      if (depth === 0) return 1;
      const reply = await call(host, "process", {
        process: "a",
        payloads: [`${depth - 1}`, `${depth - 1}`],
        wait: true,
      });
      return JSON.parse(reply.json).reduce((sum, { data }) => sum + data, 0);
    },
    { LOGICRAIL_SLOTS: "1" },
  );
  await unit.addWorker();
  expect((await unit.queue.outcome(await unit.submit("3"), 50_000)).tasks[0].result.json).toBe("8");
});

test("cancelling a parent cancels its running, queued and delayed children", async () => {
  let started = 0;
  const unit = await startUnit(
    releaseOf({ a: {}, child: { concurrency: 1 } }, route(["a"])),
    async ({ process }, host) => {
      started++;
      if (process.name === "child") return never;
      await call(host, "process", { process: "child", payloads: ["0"], delay: "1h" });
      await call(host, "process", { process: "child", payloads: ["1", "2"], wait: true });
    },
  );
  await unit.addWorker();
  const id = await unit.submit();
  await until(() => started === 2);
  await unit.queue.cancel([id]);

  expect((await unit.settled()).executions.map(({ status }) => status)).toEqual(Array(4).fill("cancelled"));
});

test("an event that starts its own process stops at the depth limit, with the reason in history", async () => {
  const release = releaseOf(
    { a: {} },
    { ...route(["a"]), again: { type: "event", label: "?", target: "x*", processes: ["a"] } },
  );
  const unit = await startUnit(release, async (_, host) => host.emit([event("xy"), event("y")]), {
    LOGICRAIL_MAX_DEPTH: "3",
  });
  await unit.addWorker();
  await unit.submit();

  const { executions } = await unit.settled();
  expect(executions.map(({ execution, status }) => `${execution.depth ?? 0} ${status}`)).toEqual([
    "0 success",
    "1 success",
    "2 success",
    "3 success",
    "4 error",
  ]);
  expect(executions[4].tasks[0].error.message).toContain("LOGICRAIL_MAX_DEPTH");
});

test("a failure trigger hears of the last attempt only, and never of its own process", async () => {
  const retry = { attempts: 3, backoffMs: 1, maxBackoffMs: 1 };
  const release = releaseOf(
    { a: { retry }, page: {} },
    { ...route(["a"]), alert: { type: "failure", processes: ["page"] } },
  );
  const unit = await startUnit(release, async ({ attempt }) => Promise.reject(new Error(`attempt ${attempt}`)));
  await unit.addWorker();
  const id = await unit.submit();

  const [, alert, ...others] = (await unit.settled()).executions;
  expect(others).toEqual([]);
  expect(JSON.parse(alert.payload.fields)).toMatchObject({
    executionId: id,
    process: "a",
    error: { message: "attempt 3" },
  });
});

test("a failure trigger hears of a task that its worker gave up on", async () => {
  const release = releaseOf({ a: {}, page: {} }, { ...route(["a"]), alert: { type: "failure", processes: ["page"] } });
  const unit = await startUnit(release, () => {
    throw new Error("No sandbox");
  });
  await unit.addWorker();
  const executionId = await unit.submit();

  const [, ...alerts] = (await unit.settled()).executions;
  expect(alerts.map(({ payload }) => JSON.parse(payload.fields))).toMatchObject([
    { executionId, process: "a", error: { name: "WorkerError", message: "No sandbox" } },
  ]);
});

test("past the limit on children, none of the call's children starts", async () => {
  const unit = await startUnit(
    releaseOf({ a: {}, child: {} }, route(["a"])),
    (_, host) => call(host, "process", { process: "child", payloads: ["1", "2", "3"] }),
    { LOGICRAIL_MAX_CHILDREN: "2" },
  );
  await unit.addWorker();
  await unit.submit();
  const { executions } = await unit.settled();
  expect(executions.map(({ tasks }) => tasks[0].error.message)).toEqual([
    expect.stringContaining("LOGICRAIL_MAX_CHILDREN"),
  ]);
});
