import { afterEach, expect, test } from "vitest";
import { startFaultProxy } from "../../tests/support/fault-proxy.ts";
import { silentLog as log } from "../../tests/support/log.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { connectRedis } from "../redis/store.ts";
import { pack } from "./format.ts";
import { KEYS } from "./layout.ts";
import { openCatalog } from "./open.ts";

const valkey = await startValkey();
let opened = [];
afterEach(async () => {
  await opened[0].client.flushall();
  for (const redis of opened) redis.close();
  opened = [];
});

async function open({ port = valkey.port, patienceMs = 60_000 } = {}) {
  const redis = await connectRedis({ url: `redis://127.0.0.1:${port}`, log });
  opened.push(redis);
  return { redis, ...(await openCatalog({ redis, log, patienceMs })) };
}

const release = (catalog, project, revision) =>
  catalog.change("releases", async (write) => {
    write("SET", KEYS.release(project, revision), pack({ project, revision }));
    write("HSET", KEYS.current, project, `${revision} stamp`);
  });

test("every copy has a change, and has told its listeners, when the call returns", async () => {
  const copies = [await open(), await open(), await open()];
  const heard = copies.map(() => 0);
  for (const [index, copy] of copies.entries())
    copy.onChange(() => heard.splice(index, 1, copy.releases().get("shop").revision));
  for (let revision = 1; revision <= 30; revision++) {
    await release(copies[revision % 3], "shop", revision);
    expect(heard).toEqual([revision, revision, revision]);
  }
  expect(await copies[0].release("shop", 7)).toEqual({ project: "shop", revision: 7 });
  await expect(copies[0].release("shop", 31)).rejects.toThrow("has no revision 31");
});

test("what has not changed stays the same object", async () => {
  const [writer, reader] = [await open(), await open()];
  await release(writer, "a", 1);
  await writer.setSecret("a", "X", "sealed");
  const [kept, secrets] = [reader.releases().get("a"), reader.sealedSecrets("a")];
  await release(writer, "b", 1);
  await writer.setSecret("b", "X", "other");
  await writer.setPaused("trigger", true);
  expect(reader.releases().get("a")).toBe(kept);
  expect(reader.sealedSecrets("a")).toBe(secrets);
  expect(reader.isPaused("trigger")).toBe(true);
  expect([
    await writer.deleteSecret("a", "X"),
    await writer.deleteSecret("a", "X"),
    reader.sealedSecrets("a").size,
  ]).toEqual([true, false, 0]);
});

test("changes that race each see the one before", async () => {
  const copies = [await open(), await open(), await open()];
  const increment = (copy) =>
    copy.change("secrets", async (write) =>
      write("HSET", KEYS.secrets, "p/n", Number(copy.sealedSecrets("p").get("n") ?? 0) + 1),
    );
  await Promise.all(Array.from({ length: 30 }, (_, index) => increment(copies[index % 3])));
  expect(copies.map((copy) => copy.sealedSecrets("p").get("n"))).toEqual(["30", "30", "30"]);
});

test("a decision that throws writes nothing", async () => {
  const catalog = await open();
  const refused = catalog.change("releases", async (write) => {
    write("SADD", KEYS.paused, "trigger");
    throw new Error("refused");
  });
  await expect(refused).rejects.toThrow("refused");
  await catalog.setPaused("other", true);
  expect([catalog.isPaused("trigger"), catalog.isPaused("other")]).toEqual([false, true]);
});

test("a silent process is struck off, and catches up and is waited for again once it is back", async () => {
  const proxy = await startFaultProxy(valkey.port);
  const [writer, away] = [await open({ patienceMs: 200 }), await open({ port: proxy.port })];
  proxy.setMode("refuse");
  proxy.cut();
  await release(writer, "shop", 1);
  expect(away.releases().size).toBe(0);
  expect(await writer.redis.client.scard(KEYS.copies)).toBeLessThan(2);

  proxy.setMode("pass");
  await expect.poll(() => away.releases().get("shop")?.revision).toBe(1);
  await release(await open(), "shop", 2);
  expect(away.releases().get("shop").revision).toBe(2);
  await proxy.close();
});

test("a process that has closed is not waited for", async () => {
  const [writer, closed] = [await open(), await open()];
  await closed.close();
  await release(writer, "shop", 1);
  expect(await writer.redis.client.scard(KEYS.copies)).toBe(1);
});

test("a catalog of a newer format is refused and left as it is", async () => {
  const redis = await connectRedis({ url: valkey.url, log });
  opened.push(redis);
  await redis.client.hset(KEYS.state, "format", 2);
  await expect(open()).rejects.toThrow("newer Logicrail, in format 2");
  expect(await redis.client.keys("*")).toEqual([KEYS.state]);
});
