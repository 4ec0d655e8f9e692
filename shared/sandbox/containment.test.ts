import { execFileSync } from "node:child_process";
import { Registry } from "prom-client";
import { afterAll, describe, expect, test } from "vitest";
import { openTestSandbox } from "../../tests/support/sandbox.ts";

const metrics = new Registry();
const sandbox = openTestSandbox({ metrics });
afterAll(() => sandbox.close());

const action = (body, settings) => sandbox.define([`export async function main(args) { ${body} }`], settings);
const times = (count, start) => Promise.all(Array.from({ length: count }, (_, index) => start(index)));
const sandboxPids = () =>
  execFileSync("pgrep", ["-P", String(process.pid), "-f", "shared/sandbox/"], { encoding: "utf8" })
    .trim()
    .split("\n");

/** After a few brief tasks, a process's next ones are tried on the sandbox process's own thread. */
async function warmed(defining) {
  const defined = await defining;
  for (let count = 0; count < 5; count++) await sandbox.run(defined);
  return defined;
}

/** Starts a task whose agent call is answered only by `release`. */
async function held(defined, json) {
  const [called, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  const ran = sandbox.run(defined, { json, call: () => called.resolve() ?? answer.promise });
  await called.promise;
  return { ran, release: () => answer.resolve({ json: "[null]" }) ?? ran };
}

describe("tasks share nothing", () => {
  test.each(["shared", "fresh"])("a task sees no change that another made, with isolation %s", async (isolation) => {
    const places = `[globalThis, Object.prototype, Array.prototype, JSON, Error, Intl.NumberFormat.prototype, LoggingAgent,
      LoggingAgent.info, ResultAgent.finalize, ProcessAgent, console, crypto.subtle, URL.prototype, TextDecoder.prototype,
      Headers.prototype, Response.prototype, setTimeout, sdk, ctx.agents, ctx.task.dataProcess, ctx.payload.http,
      Object.getPrototypeOf(globalThis), Function("return this")(), Object.getPrototypeOf(new Intl.Segmenter().segment("")),
      Object.getPrototypeOf([].values()), __logicrail.constructor.prototype]`;
    const defined = await sandbox.define(
      [
        `import * as sdk from "logicrail/sdk";
        let count = 0;
        export function run(ctx) {
          const match = RegExp.$1, places = ${places};
          const seen = [count++, typeof undeclared, match, new Error("e").stack.length, places.filter((each) => each.left).length];
          undeclared = 1;
          /(secret)/.test("secret");
          Error.prepareStackTrace = () => "";
          Error.stackTraceLimit = 0;
          for (const place of places) Reflect.set(place, "left", true);
          console.log(seen.join());
        }`,
      ],
      { isolation },
    );
    const logs = new Set();
    for (let count = 0; count < 4; count++) logs.add((await sandbox.run(defined)).logs[0]);
    expect([...logs]).toEqual([expect.stringMatching(/^0,undefined,,\d\d,0$/)]);
  });

  test("everything that two tasks can both reach is frozen", async () => {
    const { data } = await sandbox.run(
      await action(`
        const seen = new Set([Function("return this")(), Object.getPrototypeOf(globalThis), ...Object.values(EventAgent),
          Headers, Request, Response, Object.getPrototypeOf(new Headers().entries())]);
        for (const each of seen) {
          const parts = Reflect.ownKeys(each).flatMap((key) => Object.values(Object.getOwnPropertyDescriptor(each, key)));
          for (const part of [Object.getPrototypeOf(each), ...parts]) if (Object(part) === part) seen.add(part);
        }
        return [seen.size > 1000, [...seen].filter((each) => !Object.isFrozen(each)).map(String)];`),
    );
    expect(data).toEqual([true, []]);
  });

  test("changing a built-in needs a fresh isolate, and the error says so", async () => {
    const body = "Array.prototype.sum = function () { return this.reduce((a, b) => a + b); }; return [1, 2].sum();";
    expect((await sandbox.run(await action(body))).attempt.error.message).toContain("isolation: fresh");
    const fresh = await action(`Array.prototype.toJSON = () => 0; ${body}`, { isolation: "fresh" });
    expect((await times(10, () => sandbox.run(fresh))).map(({ data }) => data)).toEqual(Array(10).fill(3));
  });

  test("nothing of Node or of the host is in reach", async () => {
    const { data } = await sandbox.run(
      await action(`
        const attempt = (find) => Promise.resolve().then(find).then((found) => typeof found, () => "undefined");
        const fromHost = await (async () => new URL("no"))().catch((error) => error);
        return [typeof process, typeof require, typeof Buffer, typeof WebAssembly, typeof SharedArrayBuffer, typeof Atomics,
          await attempt(() => import(args.name)), await attempt(() => Function("return globalThis.process")()),
          await attempt(() => fromHost.constructor.constructor("return process")()),
          await attempt(() => atob.constructor("return process")()), /shared|node/.exec(fromHost.stack)?.[0] ?? "undefined"];`),
      { json: { name: "node:fs" } },
    );
    expect(new Set(data)).toEqual(new Set(["undefined"]));
  });

  test("a sandbox process has none of the worker's environment", () => {
    const environmentOf = (pid) => execFileSync("ps", ["eww", String(pid)], { encoding: "utf8" });
    expect(environmentOf(process.pid)).toContain("PATH=");
    for (const pid of sandboxPids()) expect(environmentOf(pid)).not.toContain("PATH=");
  });

  test("rejections and timers that tasks leave behind hold no memory and never fire later", async () => {
    const defined = await action(
      `const big = new Array(20_000).fill(args.index);
       setTimeout(() => console.log(big.length), 1);
       if (args.index % 2) Promise.reject(new Error("task " + args.index));`,
      { memoryBytes: 16 * 2 ** 20 },
    );
    const runs = await times(2000, (index) => sandbox.run(defined, { json: { index } }));
    const seen = runs.map(({ attempt, logs, connects }) => [attempt.error?.message, logs.length, connects]);
    expect(seen).toEqual(runs.map((_, index) => [index % 2 ? `task ${index}` : undefined, 0, 1]));
  });
});

describe("a task that never ends", () => {
  const EMIT = `EventAgent.emit([{ labelName: "a", sourceDID: "s", targetDID: "t" }])`;

  test.concurrent.each([
    "for (;;);",
    "await ProcessAgent.invoke('x'); for (;;);",
    "await new Promise(() => {});",
    "for (;;) await null;",
    "Promise.resolve().then(() => { for (;;); }); Promise.reject(1); for (;;);",
    "for (;;) await new Promise((done) => setTimeout(done));",
    "for (;;) atob('');",
    "/^(a+)+$/.test('a'.repeat(60) + 'b');",
  ])("times out, keeps its log and event once, and leaves its process working: %s", async (loop) => {
    const defined = await warmed(
      action(`if (args.loop) { console.log("before"); ${EMIT}; ${loop} }`, { timeoutMs: 700 }),
    );
    const { status, attempt, logs, events } = await sandbox.run(defined, { json: { loop: true } });
    expect([status, attempt.logics[0].status, logs, events.length]).toEqual(["timeout", "timeout", ["before"], 1]);
    expect(attempt.error.message).toContain("timeout: 700ms");
    expect((await sandbox.run(defined)).status).toBe("success");
  });

  test("holds up no other task, and cancel ends it with its logs", async () => {
    const defined = await warmed(
      action("if (args.loop) { await ProcessAgent.invoke('x'); for (;;) console.log('again'); }"),
    );
    const looping = await held(defined, { loop: true });
    looping.release();
    const other = await action("return 1");
    const statuses = (await times(20, (index) => sandbox.run(index % 2 ? defined : other))).map(({ status }) => status);
    expect(statuses).toEqual(Array(20).fill("success"));
    looping.ran.cancel();
    const { status, logs } = await looping.ran;
    expect([status, logs[0]]).toEqual(["cancelled", "again"]);
    expect(logs.join("").length).toBeLessThan(2 ** 20);
  });

  test("does not use up the time of a task that waits in the same isolate", async () => {
    const defined = await warmed(
      action("if (args.wait) await ProcessAgent.invoke('x'); while (args.loop); return 'done'", { timeoutMs: 1500 }),
    );
    const waiting = await held(defined, { wait: true });
    const looping = await held(defined, { wait: true, loop: true });
    looping.release();
    waiting.release();
    expect(await looping.ran).toMatchObject({ status: "timeout" });
    expect(await waiting.ran).toMatchObject({ data: "done", connects: 1 });
  });

  test("takes none of the tasks that were resumed with it along, and its rejections fail no other", async () => {
    const defined = await warmed(
      action(
        `if (args.wait) await ProcessAgent.invoke('x');
        if (/quick|loop/.test(args.fault)) Promise.reject(new Error(args.fault));
        for (const until = Date.now() + (args.fault === "slow" ? 40 : 0); Date.now() < until || args.fault === "loop"; );
        return 'done'`,
        { timeoutMs: 1000 },
      ),
    );
    const faults = ["", "slow", "", "quick", "loop", "", ""];
    const tasks = [];
    for (const fault of faults) tasks.push(await held(defined, { wait: true, fault }));
    for (const { release } of tasks) release();
    const ended = await Promise.all(tasks.map(({ ran }) => ran));
    expect(ended.map(({ data, attempt }) => data ?? attempt.error.message)).toEqual(
      faults.map((fault) =>
        fault === "loop" ? expect.stringMatching(/timed out/) : fault === "quick" ? fault : "done",
      ),
    );
  });

  test("can be cancelled while it waits, and before it starts", async () => {
    const defined = await action("console.log('a'); await ProcessAgent.invoke('x')");
    const [waiting, unstarted] = [(await held(defined)).ran, sandbox.run(defined)];
    for (const each of [waiting, unstarted]) each.cancel();
    expect([await waiting, await unstarted]).toMatchObject([
      { status: "cancelled", logs: ["a"] },
      { status: "cancelled", logs: [] },
    ]);
  });
});

describe("memory", () => {
  test.each([
    "new Array(2 ** 28).fill(0)",
    "const map = new Map(); for (let i = 0; ; i++) map.set(i, { i })",
    "'x'.repeat(2 ** 28).split('')",
    "const kept = []; for (;;) kept.push(new Uint8Array(new ArrayBuffer(2 ** 26, { maxByteLength: 2 ** 26 })).fill(1))",
  ])("a task that exhausts it crashes alone, with its log: %s", async (bomb) => {
    const body = `if (args.wait) await ProcessAgent.invoke("x"); if (args.bomb) { console.log("before"); ${bomb}; } return "fine";`;
    const [defined, other] = await times(2, () => warmed(action(body, { memoryBytes: 32 * 2 ** 20 })));
    const beside = [await held(defined, { wait: true }), await held(other, { wait: true })];
    const [crashed, ...batch] = await times(9, (index) =>
      sandbox.run(index % 2 ? other : defined, { json: { bomb: !index } }),
    );
    expect([crashed.status, crashed.logs]).toEqual(["crashed", ["before"]]);
    expect(crashed.attempt.error.message).toMatch(/out of memory.*memory: 32MB/);
    const rest = [...batch, ...(await Promise.all(beside.map(({ release }) => release())))];
    expect(rest.map(({ data }) => data)).toEqual(Array(10).fill("fine"));
  });

  test("a data process that has aborted its sandbox process does not do so to others again", async () => {
    const bomb = await action("'x'.repeat(2 ** 28).split('')");
    await sandbox.run(bomb);
    const bystander = await held(await action("await ProcessAgent.invoke('x')"));
    expect((await times(2, () => sandbox.run(bomb))).map(({ status }) => status)).toEqual(["crashed", "crashed"]);
    expect(await bystander.release()).toMatchObject({ status: "success", connects: 1 });
  });

  test("tasks that each fit, and together do not, all succeed", async () => {
    const defined = await action(
      `const pause = () => new Promise((done) => setTimeout(done, 30));
       await pause(); const kept = new Array(1_500_000).fill(0.5); await pause(); return kept.length;`,
      { memoryBytes: 32 * 2 ** 20 },
    );
    expect((await times(8, () => sandbox.run(defined))).map(({ data }) => data)).toEqual(Array(8).fill(1_500_000));
  });

  test("3,000 tasks wait at once", async () => {
    const defined = await action("await ProcessAgent.invoke('x'); return args.index");
    const all = Promise.withResolvers();
    let waiting = 0;
    const onWait = () => ++waiting === 3000 && all.resolve({ json: "[null]" });
    const runs = await times(3000, (index) =>
      sandbox.run(defined, { json: { index }, call: () => all.promise, onWait }),
    );
    expect(runs.every(({ data, connects }, index) => data === index && connects === 1)).toBe(true);
  });
});

describe("a sandbox process", () => {
  test("that is killed loses no task", async () => {
    const waiting = await held(await action("console.log('once'); await ProcessAgent.invoke('x')"));
    for (const pid of sandboxPids()) process.kill(Number(pid), "SIGKILL");
    expect(await waiting.release()).toMatchObject({ status: "success", logs: ["once"], connects: 2 });
    await expect.poll(() => metrics.metrics()).toMatch(/logicrail_sandbox_restarts_total\{cause="SIGKILL"\} \d/);
  });

  test("that is frozen hands new tasks on, and is then replaced", async () => {
    const defined = await action("if (args.wait) await ProcessAgent.invoke('x'); return 1");
    const waiting = await held(defined, { wait: true });
    for (const pid of sandboxPids()) process.kill(Number(pid), "SIGSTOP");
    const order = [];
    const note = (name) => (ran) => order.push([name, ran.data, ran.connects]);
    await Promise.all([waiting.release().then(note("waiting")), sandbox.run(defined).then(note("new"))]);
    expect(order).toEqual([
      ["new", 1, 1],
      ["waiting", 1, 2],
    ]);
  });
});
