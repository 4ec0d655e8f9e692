import { beforeAll, describe, expect, test, vi } from "vitest";
import { startProduct } from "../support/product.ts";
import { resultOf, watchProject } from "../support/triggers.ts";
import { until } from "../support/until.ts";

vi.setConfig({ maxConcurrency: 20, testTimeout: 180_000 });

let product;
beforeAll(async () => {
  product = await startProduct({ env: { LOGICRAIL_SLOTS: "1", LOGICRAIL_MAX_DEPTH: "4", LOGICRAIL_LEASE: "2s" } });
});

/** Each process is the body of an action, or `{ body, ...keys }`. */
async function deploy(project, bodies, triggers = {}) {
  const files = { "logicrail.yaml": { project, processes: {}, triggers } };
  for (const [name, given] of Object.entries(bodies)) {
    const { body, ...keys } = typeof given === "string" ? { body: given } : given;
    files["logicrail.yaml"].processes[name] = { logic: [`${name}.js`], ...keys };
    files[`${name}.js`] = `export async function main(args) { ${body} }`;
  }
  await product.deploy(files);
  const run = async (process, wait = "50s") =>
    (await product.api(`/projects/${project}/processes/${process}/run?wait=${wait}`, { json: {} })).body;
  return { ...watchProject(product, project), run };
}

const emit = (label, source = "a", target = "b") =>
  `await EventAgent.emit([{ labelName: "${label}", sourceDID: "${source}", targetDID: "${target}" }]);`;
const FAIL_ONCE = `if ((await LocalStorageAgent.increment("tries")) === 1) throw new Error("Once");`;
const RETRY = { attempts: 2, backoff: "1ms" };

describe.concurrent("with one worker slot", () => {
  test("an event starts each trigger that it fits once, though its task runs twice", async () => {
    const events = await deploy(
      "events",
      {
        speak: { body: emit("Placed", "eu-1") + emit("Placed", "us-1") + FAIL_ONCE, retry: RETRY },
        hear: "return args;",
      },
      {
        all: { type: "event", label: "Placed", processes: ["hear"] },
        europe: { type: "event", label: "Pl*", source: "eu-?", processes: ["hear"] },
        other: { type: "event", label: "Place", processes: ["hear"] },
        off: { type: "event", enabled: false, processes: ["hear"] },
      },
    );
    const { executionId } = (await events.run("speak"))._metadata;
    const heard = await events.ended(3, `parent=${executionId}`);
    expect(heard.map((each) => `${each.trigger.name} ${resultOf(each).sourceDigitalIdentity}`).sort()).toEqual([
      "all eu-1",
      "all us-1",
      "europe eu-1",
    ]);
    expect(resultOf(heard[0])).toMatchObject({ label: { name: "Placed" }, executionId });
    expect(await events.total()).toBe(4);
  });

  test("a paused event trigger keeps its executions until it is resumed", async () => {
    const held = await deploy(
      "held",
      { speak: emit("Said"), hear: "return {};" },
      { said: { type: "event", label: "Said", processes: ["hear"] } },
    );
    await held.act("said", "pause");
    for (const _ of [1, 2]) await held.run("speak");
    expect(await held.status("said")).toMatchObject({ health: "paused", backlog: 2, lastFiring: null });
    await held.act("said", "resume");
    const heard = await held.ended(2, "trigger=said");
    expect(heard.map(({ id }) => id)).toContain((await held.status("said")).lastFiring.executionId);
  });

  test("T12: a process whose event triggers itself stops at the depth limit, which shows as the trigger's last error", async () => {
    const loop = await deploy("loop", { echo: emit("Echo") }, { again: { type: "event", processes: ["echo"] } });
    await loop.run("echo");
    expect((await loop.ended(6)).map(({ status }) => status).sort()).toEqual(["error", ...Array(5).fill("success")]);
    expect((await loop.status("again")).lastError.message).toMatch(/4 deep.*LOGICRAIL_MAX_DEPTH/);
  });

  test("a failure trigger hears of a last attempt and of a timeout, and not of one that a retry put right", async () => {
    const failures = await deploy(
      "failures",
      {
        mended: { body: FAIL_ONCE, retry: RETRY },
        broken: { body: `throw new RangeError("Always");`, retry: RETRY },
        endless: { body: "await new Promise(() => {});", timeout: "100ms" },
        page: "return { heard: args };",
      },
      { alert: { type: "failure", processes: ["page"] } },
    );
    await failures.run("mended");
    const { executionId, errors } = (await failures.run("broken"))._metadata;
    await failures.run("endless");
    expect((await failures.ended(2, "trigger=alert")).map((each) => resultOf(each).heard)).toMatchObject([
      { executionId, taskId: errors[0].taskId, process: "broken", error: { name: "RangeError", message: "Always" } },
      { process: "endless", error: { message: expect.stringMatching(/100ms/) } },
    ]);
  });

  test("a waiting parent gets its children's results in order, and a retry starts none again", async () => {
    const family = await deploy("family", {
      parent: {
        body: `const all = await ProcessAgent.invokeAll("child", [{ n: 2 }, { n: 0 }, { n: 2 }], { wait: true });
          ${FAIL_ONCE} return { all, none: await ProcessAgent.invokeAll("child", [], { wait: true }) };`,
        retry: RETRY,
      },
      child: `if (!args.n) throw new Error("Zero"); return (await ProcessAgent.invoke("square", args, { wait: true })).data;`,
      square: "return { square: args.n ** 2 };",
    });
    const { data, _metadata } = await family.run("parent");
    const right = { status: "success", data: { square: 4 } };
    expect(data).toMatchObject({ all: [right, { status: "error", data: null }, right], none: [] });
    const children = await family.ended(3, `parent=${_metadata.executionId}`);
    expect(children.map(({ id }) => id).sort()).toEqual(data.all.map(({ executionId }) => executionId).sort());
    expect(await family.total()).toBe(6);
  });

  test("cancelling a parent cancels its children and theirs, also those that are delayed", async ({ expect }) => {
    const tree = await deploy("tree", {
      root: `await ProcessAgent.invokeAll("branch", [{}, {}], { wait: true });`,
      branch: `await ProcessAgent.invoke("leaf", {}, { wait: true, delay: "1h" });`,
      leaf: "return {};",
    });
    const { executionId } = (await tree.run("root", "0s"))._metadata;
    await expect.poll(tree.total).toBe(5);
    await product.api(`/executions/${executionId}/cancel`, { method: "POST" });
    expect((await tree.ended(5)).map(({ status }) => status)).toEqual(Array(5).fill("cancelled"));
  });

  test("a wrong name or delay is an error that logic can catch", async () => {
    const wrong = await deploy("wrong", {
      parent: `const why = (call) => call.then(() => "started", (error) => error.message);
        return { name: await why(ProcessAgent.invoke("nobody")), delay: await why(ProcessAgent.invoke("parent", {}, { delay: "soon" })) };`,
    });
    expect((await wrong.run("parent")).data).toEqual({
      name: expect.stringMatching(/no data process "nobody". It has: parent/),
      delay: expect.stringMatching(/delay/),
    });
    expect(await wrong.total()).toBe(1);
  });
});

test("a parent whose worker is killed finds its children and its event's execution again", async () => {
  const killed = await deploy(
    "killed",
    {
      parent: `${emit("Begun")} const runs = await LocalStorageAgent.increment("runs");
        const all = await ProcessAgent.invokeAll("child", [{ n: 1 }, { n: 2 }], { wait: true });
        if (runs === 1) await new Promise(() => {});
        return { sum: all[0].data.n + all[1].data.n };`,
      child: "return args;",
    },
    { begun: { type: "event", label: "Begun", processes: ["child"] } },
  );
  await killed.run("parent", "0s");
  await killed.ended(2, "trigger=child");
  process.kill(product.pids().front, "SIGKILL");
  await until(async () => (await killed.total("status=success")) >= 4);
  expect((await killed.ended(1, "process=parent")).map(resultOf)).toEqual([{ sum: 3 }]);
  expect(await killed.total()).toBe(4);
});
