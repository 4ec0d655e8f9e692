// Control over work, through the API and the CLI: manual runs, retries, permits, cancelling and replaying.
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { tempFolder } from "./support/folder.ts";
import { startProduct } from "./support/product.ts";
import { until } from "./support/until.ts";

const http = (path, processes, more) => ({ type: "http", path, auth: "public", processes, ...more });
const retry = { attempts: 3, backoff: "20ms" };

const project = (fixed) => ({
  "logicrail.yaml": {
    project: "work",
    processes: {
      args: { logic: ["args.js"] },
      flaky: { logic: ["flaky.js"], aggregator: "attempt.js", retry },
      slow: { logic: ["loops.js"], timeout: "100ms", retry: { attempts: 2, backoff: "1ms" } },
      single: { logic: ["span.js"], concurrency: 1 },
      left: { logic: ["span.js"] },
      right: { logic: ["span.js"] },
      loops: { logic: ["loops.js"] },
      broken: { logic: ["broken.js"] },
    },
    triggers: {
      flaky: http("/flaky", ["flaky"]),
      "flaky later": http("/flaky-later", ["flaky"], { mode: "async" }),
      slow: http("/slow", ["slow"]),
      single: http("/single", ["single"], { wait: "1m" }),
      "single later": http("/single-later", ["single"], { mode: "async" }),
      together: http("/together", ["left", "right"], { parallel: true }),
      "in turn": http("/in-turn", ["left", "right"]),
      loops: http("/loops", ["loops", "args"], { mode: "async" }),
      broken: http("/broken", ["args", "broken"]),
      bulk: http("/bulk", ["broken"]),
      nightly: { type: "schedule", cron: "0 0 29 2 *", payload: { tags: ["a"] }, processes: ["args"] },
    },
  },
  "args.js": "function main(args) { return args; }",
  "flaky.js": `export async function run(ctx) {
    const { failures, ...hints } = JSON.parse(new TextDecoder().decode((await ctx.payload()).http.body));
    if (await SessionStorageAgent.get("seen")) throw new Error("session storage was not empty");
    await SessionStorageAgent.putString("seen", "yes");
    await EventAgent.emit([{ labelName: "Tried", sourceDID: "a", targetDID: "b" }]);
    if (ctx.task.attempt <= failures) throw Object.assign(new Error("attempt " + ctx.task.attempt), hints);
  }`,
  "attempt.js": `export function run(ctx) { ResultAgent.finalize(ctx.task.attempt); }
    export function handleError(ctx, error) { ResultAgent.finalize(error.message); }`,
  "span.js": `async function main({ ms }) {
    const from = Date.now();
    await new Promise((resolve) => setTimeout(resolve, ms));
    return { from, to: Date.now() };
  }`,
  "loops.js": 'function main() { console.log("looping"); for (;;) {} }',
  "broken.js": `function main(args) { if (${!fixed} || args.hopeless) throw new Error("not yet"); return "fixed"; }`,
});

let product;
beforeAll(async () => {
  product = await startProduct({ projects: [project(false)] });
});

const submit = async (path, json = {}) => (await product.gateway(path, { json })).headers.get("x-execution-id");
const show = async (id) => (await product.api(`/executions/${id}`)).body;
const post = (path) => product.api(path, { method: "POST" });
const ended = async (id) => (await product.api(`/executions/${id}/reply?wait=50s`)).body;
const cliJson = async (...args) => JSON.parse((await product.cli([...args, "--json"])).stdout);

describe("run", () => {
  test("prints the result, and exits with 1 if the execution fails", async () => {
    const file = join(tempFolder({ "a.json": '\ufeff{\r\n"id": 8202522731445525542\r\n}' }), "a.json");
    const run = await product.cli(["run", "work/args", "--payload", file]);
    expect([run.code, JSON.parse(run.stdout)]).toEqual([0, { id: "8202522731445525542" }]);
    expect(await product.cli(["run", "work/broken"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not yet"),
    });
    expect((await product.api("/projects/work/processes/arg/run", { json: {} })).body.detail).toContain("It has: args");
  });

  test("runs a schedule's tick as the trigger would", async () => {
    const reply = await cliJson("run", "work", "--trigger", "nightly", "--at", "2024-02-29T00:00:00Z");
    expect(reply).toMatchObject({ _metadata: { triggerType: "Manual" }, data: { tags: ["a"] } });
    expect(JSON.stringify((await show(reply._metadata.executionId)).payload)).toContain("2024-02-29T00:00:00.000Z");
  });
});

describe("retry", () => {
  test.each([
    [{ failures: 2 }, 3, ["error", "error", "success"]],
    [{ failures: 9 }, "attempt 3", ["error", "error", "error"]],
    [{ failures: 9, retryable: false }, "attempt 1", ["error"]],
  ])("%o ends with %s, and its event is stored once", async (json, data, statuses) => {
    const reply = await product.gateway("/flaky", { json });
    const { id, tasks } = await show(reply.body._metadata.executionId);
    expect([reply.body.data, tasks[0].attempts.map(({ status }) => status)]).toEqual([data, statuses]);
    expect((await product.api(`/events?execution=${id}`)).body.total).toBe(1);
  });

  test("follows a timeout", async () => {
    expect((await show(await submit("/slow"))).tasks[0].attempts.map(({ status }) => status)).toEqual([
      "timeout",
      "timeout",
    ]);
  });

  test("waits as long as the error asks, shows its attempts meanwhile, and can be cancelled", async () => {
    const id = await submit("/flaky-later", { failures: 1, retryAfterMs: 3_600_000 });
    await until(async () => (await show(id)).tasks[0].attempts.length === 1);
    expect((await show(id)).status).toBe("queued");
    expect((await post(`/executions/${id}/replay`)).status).toBe(409);
    expect(await cliJson("executions", "cancel", id)).toEqual({ id, status: "cancelled" });
    expect((await show(id)).tasks[0]).toMatchObject({
      status: "cancelled",
      attempts: [{ error: { message: "attempt 1" } }],
    });
  });
});

test("tasks run in turn, or together with `parallel`", async () => {
  const overlap = async (path) => {
    const { left, right } = (await product.gateway(path, { json: { ms: 700 } })).body.data;
    return right.from < left.to;
  };
  expect(await Promise.all([overlap("/in-turn"), overlap("/together")])).toEqual([false, true]);
});

test("with `concurrency: 1` no two tasks overlap", async () => {
  const replies = await Promise.all(Array.from({ length: 12 }, () => product.gateway("/single", { json: { ms: 10 } })));
  const spans = replies.map(({ body }) => body.data).sort((a, b) => a.from - b.from);
  expect(spans.slice(1).filter(({ from }, index) => from < spans[index].to)).toEqual([]);
});

describe("cancel", () => {
  test("stops a loop and the tasks after it; an execution that has ended is refused", async () => {
    const id = await submit("/loops");
    await until(async () => (await show(id)).status === "running");
    await post(`/executions/${id}/cancel`);
    await ended(id);
    expect((await show(id)).tasks.map(({ status }) => status)).toEqual(["cancelled", "cancelled"]);
    expect((await post(`/executions/${await submit("/flaky")}/cancel`)).status).toBe(409);
  });

  test("takes a filter", async () => {
    const ids = await Promise.all(Array.from({ length: 5 }, () => submit("/single-later", { ms: 100_000 })));
    expect(await cliJson("executions", "cancel", "--project", "work", "--trigger", "single later")).toEqual({
      cancelled: 5,
    });
    for (const id of ids) expect((await ended(id))._metadata.status).toBe("cancelled");
  });
});

test("a replay runs the failed tasks on today's revision, and a bulk replay skips what was put right", async () => {
  const partly = await submit("/broken", { n: 1 });
  const [resolved, open, hopeless] = [
    await submit("/bulk"),
    await submit("/bulk"),
    await submit("/bulk", { hopeless: true }),
  ];
  await product.deploy(project(true));

  const { id } = (await post(`/executions/${partly}/replay`)).body;
  await ended(id);
  expect(await show(id)).toMatchObject({
    status: "success",
    replayOf: partly,
    tasks: [{ process: "broken", revision: 2, result: "fixed" }],
  });

  await ended((await post(`/executions/${resolved}/replay`)).body.id);
  const { items } = await cliJson("executions", "replay", "--project", "work", "--trigger", "bulk");
  expect(items.map(({ replayOf }) => replayOf).sort()).toEqual([open, hopeless].sort());
  await Promise.all(items.map((each) => ended(each.id)));
  const again = (await post("/executions/replay?project=work&trigger=bulk")).body.items;
  expect(again.map(({ replayOf }) => replayOf)).toEqual([items.find(({ replayOf }) => replayOf === hopeless).id]);
});
