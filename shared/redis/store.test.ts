import { join } from "node:path";
import slotOf from "cluster-key-slot";
import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startFaultProxy } from "../../tests/support/fault-proxy.ts";
import { tempFolder } from "../../tests/support/folder.ts";
import { silentLog as log } from "../../tests/support/log.ts";
import { freePort } from "../../tests/support/ports.ts";
import { connectQueue, releaseOf } from "../../tests/support/queue.ts";
import { createCertificates } from "../../tests/support/servers/certificates.ts";
import { until } from "../../tests/support/until.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { callValkey, startValkeyCluster } from "../../tests/support/valkey-cluster.ts";
import { directPlanOf } from "../queue/plan.ts";
import { parseRedisAddress } from "./address.ts";
import { isAway, outlastAbsence } from "./away.ts";
import { channels, shardKeys } from "./keys.ts";
import { hasReplica, NO_REPLICA } from "./replicas.ts";
import { connectRedis } from "./store.ts";

const closers = [];
afterAll(() => Promise.all(closers.map((close) => close())));

async function connect(url, own = {}) {
  const store = await connectRedis({ url, log, ...own });
  closers.push(store.close);
  return store;
}

const callsOf = async (port, command) =>
  Number(
    new RegExp(`cmdstat_${command}:calls=(\\d+)`).exec(await callValkey({ port }, "INFO", "commandstats"))?.[1] ?? 0,
  );

describe("an address", () => {
  test("keeps any user and password", () => {
    const text = fc.string({ unit: "grapheme", minLength: 1 });
    fc.assert(
      fc.property(text, text, (username, password) => {
        const url = `redis://${encodeURIComponent(username)}:${encodeURIComponent(password)}@[::1]/3?addr=b:7001\n`;
        expect(parseRedisAddress(url)).toEqual({
          seeds: [
            { host: "::1", port: 6379 },
            { host: "b", port: 7001 },
          ],
          access: { username, password, db: 3 },
        });
      }),
      { seed: 1 },
    );
  });

  test.each([
    ["store:6379", "must be redis://"],
    ["redis://:s3cret/x@store", "percent-encode"],
    ["redis://:s3cret%@store", "percent-encode"],
    ["redis://:s3cret@store?tls=true", "only the parameters addr, ca"],
    ["redis://:s3cret@store?ca=/ca.pem", "rediss://"],
    ["rediss://:s3cret@store?ca=/no/such.pem", "/no/such.pem"],
    ["redis://:s3cret@store?addr=", "HOST:PORT"],
  ])("%s is refused without showing the password", (url, cause) => {
    expect(() => parseRedisAddress(url)).toThrow(cause);
    expect(() => parseRedisAddress(url)).not.toThrow("s3cret");
  });
});

test.each([
  ["an online replica", "slave0:state=online", "slave", false, true],
  ["a replica in its first sync", "slave0:state=wait_bgsave", "slave", true, false],
  ["a replica that let go, and may have been promoted", "", "slave,fail?", true, true],
  ["a replica that has not connected yet", "", "slave", false, false],
  ["a frozen replica that the cluster has given up", "slave0:state=online", "slave,fail", true, false],
])("a cluster's primary with %s", (_, link, flags, had, waits) => {
  const nodes = `a :1 myself,master - 0\nb :2 ${flags} a 0\nc :3 slave d 0\n`;
  expect(hasReplica(`role:master\r\n${link}`, nodes, had)).toBe(waits);
});

test.each([2, 4, 8, 64, 256])("%i shards lie one on each of as many nodes", (count) => {
  const nodes = Array.from({ length: count }, (_, shard) =>
    Math.floor((slotOf(shardKeys(shard).holders) * count) / 16_384),
  );
  expect(new Set(nodes).size).toBe(count);
});

describe.concurrent("a server", () => {
  test.for([false, true])("takes TLS with a client certificate and a password (cluster: %s)", async (inCluster) => {
    // Its certificate has only the name, while the cluster gives the node's address.
    const folder = tempFolder(await createCertificates("DNS:localhost"));
    const [port, busPort] = [await freePort(), await freePort()];
    const password = "p@ss/word#1";
    const valkey = await startValkey({
      "tls-port": port,
      "tls-cert-file": join(folder, "cert"),
      "tls-key-file": join(folder, "key"),
      "tls-ca-cert-file": join(folder, "ca"),
      requirepass: password,
      ...(inCluster && {
        "cluster-enabled": "yes",
        "cluster-port": busPort,
        "cluster-announce-ip": "127.0.0.1",
        "tls-cluster": "yes",
      }),
    });
    if (inCluster) await callValkey({ port: valkey.port, password }, "CLUSTER", "ADDSLOTSRANGE", 0, 16_383);
    const files = ["ca", "cert", "key"].map((name) => `${name}=${join(folder, name)}`);
    const store = await connect(`rediss://:${encodeURIComponent(password)}@localhost:${port}?${files.join("&")}`);
    expect(store.client.isCluster).toBe(inCluster);
    const heard = Promise.withResolvers();
    await store.subscribe(channels.work(0), (message) => heard.resolve(String(message)));
    await store.client.spublish(channels.work(0), "line");
    expect(await heard.promise).toBe("line");

    const causeOf = (url) =>
      new Promise((resolve) => void connectRedis({ url, log: { warn: ({ cause }) => resolve(cause) } }));
    expect(await causeOf(`rediss://:wrong@localhost:${port}?${files.join("&")}`)).toContain("WRONGPASS");
    expect(await causeOf(`rediss://localhost:${port}?${files.slice(1).join("&")}`)).toContain("certificate");
    expect(await causeOf(`rediss://127.0.0.1:${port}?${files.join("&")}`)).toContain("does not match");
  });

  test("that is away is outlasted, but a command that may have been applied is sent again only if it may be", async () => {
    const valkey = await startValkey();
    const proxy = await startFaultProxy(valkey.port);
    const redis = await connect(`redis://127.0.0.1:${proxy.port}`);
    const raise = (key, repeatable) =>
      outlastAbsence({ redis, key, repeatable, signal: new AbortController().signal }, () => redis.client.incr(key));
    proxy.setMode("lose-replies");
    const [once, repeated] = [raise("once", false).catch(isAway), raise("repeated", true)];
    await until(() => callValkey({ port: valkey.port }, "GET", "repeated"));
    proxy.setMode("refuse");
    proxy.cut();
    expect(await once).toBe(true);
    const late = raise("once", false);
    proxy.setMode("pass");
    expect([await repeated, await late]).toEqual([2, 2]);
  });

  test("is waited for only while it has a replica, also when a key is sent again", async () => {
    const primary = await startValkey({ "repl-diskless-sync-delay": 0 });
    const { queue, redis, close } = await connectQueue(primary.url);
    closers.push(close);
    const plan = directPlanOf(releaseOf({ work: {} }, {}), "Manual", "work");
    const payload = { kind: "http", fields: "{}", data: Buffer.from("{}") };
    const submit = (key) => queue.submit({ plan, payload, dedupe: key && { key, ttlMs: 60_000 } });
    await submit();
    expect(await callsOf(primary.port, "wait")).toBe(0);

    const replica = await startValkey({ replicaof: `127.0.0.1 ${primary.port}` });
    await until(() => submit().then(() => callsOf(primary.port, "wait")));
    const { id } = await submit();
    expect(await callValkey({ port: replica.port }, "HEXISTS", shardKeys(0).holders, id)).toBe(1);

    const other = await connectQueue(primary.url);
    closers.push(other.close);
    replica.child.process.kill("SIGSTOP");
    const first = submit("key").catch((problem) => problem);
    await until(async () => (await callValkey({ port: primary.port }, "KEYS", `${shardKeys(0).claim}*`)).length);
    const again = other.queue.submit({ plan, payload, dedupe: { key: "key", ttlMs: 60_000 } });
    await expect(again).rejects.toMatchObject({ status: 503, message: expect.stringContaining(NO_REPLICA) });
    expect(await first).toMatchObject({ status: 503, extra: { executionId: expect.any(String) } });
    expect(await redis.client.hexists(shardKeys(0).holders, id)).toBe(1);

    await replica.stop();
    expect(await submit("key")).toEqual({ id: (await first).extra.executionId, duplicate: true });
  });
});

describe("a cluster", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startValkeyCluster();
  });

  test("spreads shards, and keeps confirmed writes and subscriptions through a failover", async () => {
    const store = await connect(cluster.url);
    const shards = [0, 1, 2, 3, 4, 5, 6, 7];
    const pairs = await Promise.all(shards.map((shard) => cluster.pairOf(shardKeys(shard).holders)));
    const shares = [...Map.groupBy(pairs, ({ primary }) => primary).values()].map(({ length }) => length);
    expect(shares.sort()).toEqual([2, 3, 3]);

    const heard = new Set();
    for (const shard of shards) await store.subscribe(channels.work(shard), (text) => heard.add(`${shard} ${text}`));
    await store.subscribe(channels.catalog, (text) => heard.add(`all ${text}`));
    const key = shardKeys(0).holders;
    const confirmed = [];
    let writing = true;
    const writers = Array.from({ length: 8 }, async (_, writer) => {
      for (let count = 0; writing; count++) {
        const field = `${writer} ${count}`;
        await store.client.hset(key, field, "").then(
          () => confirmed.push(field),
          () => until(() => store.isReady(key)),
        );
        await new Promise(setImmediate);
      }
    });
    await until(() => confirmed.length > 100);
    const { primary } = pairs[0];
    await primary.stop();
    await until(() => !store.isReady(key));
    expect(store.isReady()).toBe(true);
    const before = confirmed.length;
    await until(() => confirmed.length > before + 100);
    writing = false;
    await Promise.all(writers);
    expect(confirmed.filter(Set.prototype.has, new Set(await store.client.hkeys(key)))).toEqual(confirmed);

    await until(async () => {
      await Promise.allSettled(shards.map((shard) => store.client.spublish(channels.work(shard), "after")));
      await store.client.publish(channels.catalog, "after").catch(() => {});
      return heard.size === shards.length + 1;
    });
  });
});
