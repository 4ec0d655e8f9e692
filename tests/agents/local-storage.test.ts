import { afterAll, beforeAll, expect, test } from "vitest";
import { openTestAgents } from "../support/agents.ts";

let workers;
let revision = 0;
beforeAll(async () => {
  const first = await openTestAgents();
  workers = [first, await openTestAgents({ LOGICRAIL_REDIS_URL: first.context.settings.redisUrl })];
});
afterAll(() => Promise.all(workers.map((worker) => worker.close())));

/** Each call of the result runs a task of the data process `id` on that worker. */
async function on(worker, logic, id = "shared") {
  const start = await workers[worker].define({}, logic, { id, revision: ++revision });
  return async (args) => (await start(args)).data;
}

test("one worker gets what another put, as the kind it was, and no other process does", async () => {
  const put = await on(0, async () => {
    await LocalStorageAgent.putJson("json", { a: [1, null] });
    await LocalStorageAgent.putString("string", '{"a":"\ud800"}');
    await LocalStorageAgent.putByteArray("bytes", new Uint8Array([0, 255]));
    await LocalStorageAgent.putString("gone", "soon");
    await LocalStorageAgent.remove("gone");
  });
  await put();
  const get = async () => {
    const all = await Promise.all(["json", "string", "bytes", "gone"].map((key) => LocalStorageAgent.get(key)));
    return all.map((value) => (value instanceof Uint8Array ? { bytes: [...value] } : value));
  };
  expect(await (await on(1, get))()).toEqual([{ a: [1, null] }, '{"a":"\ud800"}', { bytes: [0, 255] }, null]);
  expect(await (await on(0, get, "other"))()).toEqual([null, null, null, null]);
});

test("increments from two workers each get a number of their own", async () => {
  const starts = await Promise.all([0, 1].map((worker) => on(worker, () => LocalStorageAgent.increment("count"))));
  const numbers = await Promise.all(Array.from({ length: 200 }, (_, n) => starts[n % 2]()));
  expect(numbers.sort((a, b) => a - b)).toEqual(Array.from({ length: 200 }, (_, n) => n + 1));
});

test("values expire, by default after five minutes, and a counter keeps its first lifetime", async () => {
  const put = await on(0, async () => {
    await LocalStorageAgent.putString("brief", "x", 0.05);
    await LocalStorageAgent.putString("usual", "x");
    await LocalStorageAgent.increment("window", 1, 1000);
    return LocalStorageAgent.increment("window", -3.5, 80_000);
  });
  expect(await put()).toBe(-2.5);
  await expect.poll(await on(1, () => LocalStorageAgent.get("brief"))).toBeNull();
  const { client } = workers[0].context.redis;
  const secondsLeft = async (name) => Math.ceil((await client.ttl((await client.keys(`*:${name}`))[0])) / 100) * 100;
  expect([await secondsLeft("usual"), await secondsLeft("window")]).toEqual([300, 1000]);
});

test("refuses a lifetime, a size or an increment that it cannot keep", async () => {
  const tryAll = await on(0, async () => {
    await LocalStorageAgent.putString("text", "1");
    return [
      await caught(LocalStorageAgent.putString("a", "x", 86_401)),
      await caught(LocalStorageAgent.putByteArray("a", new Uint8Array(2 ** 20 + 1))),
      await caught(LocalStorageAgent.increment("text")),
    ];
  });
  expect(await tryAll()).toMatchObject([
    { name: "TypeError", message: expect.stringContaining("86400") },
    { code: "VALUE_TOO_LARGE" },
    { code: "NOT_A_NUMBER" },
  ]);
});
