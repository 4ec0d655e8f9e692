import { beforeAll, describe, expect, test, vi } from "vitest";
import { createCertificates } from "../support/servers/certificates.ts";
import { startKafka } from "../support/servers/kafka.ts";
import { startKafkaFront } from "../support/servers/kafka-front.ts";
import { createUnit } from "../support/services.ts";
import { projectOf, resultOf, watchProject } from "../support/triggers.ts";
import { until } from "../support/until.ts";
import { startValkey } from "../support/valkey.ts";

const ECHO = "export const main = (args) => args;";
const PASSWORD = 's3c"r/et+123';

vi.setConfig({ maxConcurrency: 20, testTimeout: 180_000 });

let kafka;
let unit;
let worker;
let replica;
let certificates;
beforeAll(async () => {
  unit = await createUnit({ redisUrl: (await startValkey()).url, env: { LOGICRAIL_MAX_BODY: "200KB" } });
  await unit.serve(["control", "history"]);
  [kafka, worker, replica, certificates] = await Promise.all([
    startKafka(),
    unit.serve(["worker"]),
    unit.serve(["triggers"]),
    createCertificates(),
  ]);
});

/** Deploys a project whose trigger `in` reads the topic of the project's name. */
async function consume(project, { trigger = {}, agent = kafka.agent, logic = ECHO, process = {} } = {}) {
  const triggers = { in: { type: "kafka", agent: "bus", topic: project, sessionTimeout: "3s", ...trigger } };
  await unit.deploy(projectOf(project, { agents: { bus: agent }, triggers, logic, process }));
  return {
    ...watchProject(unit, project),
    committed: () => kafka.committed(`logicrail.${project}.in`, project),
  };
}

const numbered = (count, more = (_n) => ({})) =>
  Array.from({ length: count }, (_, n) => ({ value: JSON.stringify({ n }), ...more(n) }));
const offsetOf = ({ payload }) => payload.fields.kafka.offset;
const metricsOf = async (url) => (await fetch(`${url}/metrics`)).text();
const readAll = (topic, count) => until(() => kafka.read(topic).then((all) => all.length >= count && all));

describe.concurrent("one replica", () => {
  test("T6: a malformed message and a tombstone become dead letters, the partition moves on, and they can be replayed", async ({
    expect,
  }) => {
    const strict = `export function main({ id }) { if (!id) throw new Error("No id"); return { id }; }`;
    const trigger = { resultTopic: "mixed.done", deadLetterTopic: "mixed.failed" };
    const values = ['{"id":8202522731445525542}', '{"id":', null, '\uFEFF{"id":4}'];
    await kafka.send(
      "mixed",
      values.map((value) => ({ key: "k ü", value, headers: { trace: "t-1" } })),
    );
    const mixed = await consume("mixed", {
      trigger,
      logic: strict,
      process: { retry: { attempts: 2, backoff: "1ms" } },
    });

    const executions = await mixed.ended(4);
    expect(executions.map((each) => [offsetOf(each), each.status, each.key, each.trigger.type])).toEqual(
      ["success", "error", "error", "success"].map((status, offset) => [offset, status, "k ü", "Subscriber"]),
    );
    expect((await readAll("mixed.done", 2)).map(({ key, value }) => [key, value])).toEqual([
      ["k ü", '{"id":"8202522731445525542"}'],
      ["k ü", '{"id":4}'],
    ]);
    const letter = (offset) => ({
      key: "k ü",
      value: values[offset],
      headers: {
        trace: "t-1",
        "logicrail-error": "No id",
        "logicrail-offset": `${offset}`,
        "logicrail-execution-id": executions[offset].id,
      },
    });
    expect(await readAll("mixed.failed", 2)).toMatchObject([letter(1), letter(2)]);
    await expect.poll(mixed.committed).toBe(4);
    await expect
      .poll(() => mixed.status("in"))
      .toMatchObject({
        health: "healthy",
        lag: 0,
        lastFiring: { executionId: executions[3].id },
        lastError: { message: "Error: No id" },
      });

    await consume("mixed", { trigger });
    await unit.api("/executions/replay?project=mixed", { method: "POST" });
    expect((await mixed.ended(4, "status=success")).filter(({ replayOf }) => replayOf)).toHaveLength(2);
    expect(await mixed.total()).toBe(6);
  });

  test("logic gets a message's bytes, key, headers and place", async () => {
    await kafka.send("bytes", [
      { partition: 2, key: Buffer.of(255), value: Buffer.of(0, 255, 128), headers: { a: "ü" } },
    ]);
    const logic = `export async function run(ctx) {
      const { data, key, headers, subscriber } = (await ctx.payload()).messageQueue;
      console.log({ data: [...data], key: [...key], headers, ...subscriber.kafka });
    }`;
    const [execution] = await (await consume("bytes", { logic, process: { aggregator: "work.js" } })).ended(1);
    expect(JSON.parse(execution.tasks[0].attempts[0].logics[0].logs[0].message)).toEqual({
      data: [0, 255, 128],
      key: [255],
      headers: { a: "ü" },
      brokers: kafka.agent.brokers,
      groupId: "logicrail.bytes.in",
      topic: "bytes",
      partition: 2,
      offset: 0,
    });
  });

  test("T7: batches that another client compressed with each codec all run", async () => {
    const codecs = ["gzip", "snappy", "lz4", "zstd"];
    for (const codec of codecs) {
      const lines = numbered(3).map((_, n) => JSON.stringify({ codec, n, padding: "x".repeat(2000) }));
      await kafka.kcat(["-P", "-t", "codecs", "-p", "0", "-X", `compression.codec=${codec}`], lines.join("\n"));
    }
    const executions = await (await consume("codecs", { trigger: { ordering: "partition" } })).ended(12);
    expect(executions.map(resultOf).map(({ codec, n }) => codec + n)).toEqual(
      codecs.flatMap((codec) => [0, 1, 2].map((n) => codec + n)),
    );
  });

  test("equal keys run in order, and one that keeps failing holds up only its key and the offset", async ({
    expect,
  }) => {
    const logic = `export async function main({ n }) {
      if (n === 0) throw new Error("Never");
      await new Promise((resolve) => setTimeout(resolve, (n * 7) % 20));
      return { n, turn: await LocalStorageAgent.increment("turn " + (n % 3)) };
    }`;
    await kafka.send(
      "keyed",
      numbered(30, (n) => ({ partition: 0, key: `key ${n % 3}` })),
    );
    const keyed = await consume("keyed", {
      logic,
      process: { retry: { attempts: 2, backoff: "1h", maxBackoff: "1h" } },
    });
    await keyed.ended(20);
    expect([await keyed.total(), await keyed.committed()]).toEqual([21, 0]);

    await unit.api("/executions/cancel?project=keyed", { method: "POST" });
    for (const { n, turn } of (await keyed.ended(29, "status=success")).map(resultOf)) {
      expect(turn).toBe(Math.floor(n / 3) + Math.sign(n % 3));
    }
    await expect.poll(keyed.committed).toBe(30);
  });

  test("`from: latest` skips what was there, and not what comes right after the deploy or during a pause", async () => {
    await kafka.send("late", [{ value: '{"n":"old"}' }]);
    const late = await consume("late", { trigger: { from: "latest" } });
    await kafka.send("late", [{ value: '{"n":"new"}' }]);
    await late.ended(1);
    expect((await late.act("in", "pause")).body.health).toBe("paused");
    await kafka.send("late", [{ value: '{"n":"paused"}' }]);
    const resumedAt = Date.now();
    await late.act("in", "resume");
    const executions = await late.ended(2);
    expect(executions.map(resultOf)).toEqual([{ n: "new" }, { n: "paused" }]);
    expect(Date.parse(executions[1].createdAt)).toBeGreaterThanOrEqual(resumedAt);
  });

  test("T8: a task that outlasts the session and an outage of the broker runs once, and health shows the outage", async () => {
    const front = await startKafkaFront(kafka);
    const logic = `export async function main({ n }) {
      const runs = await LocalStorageAgent.increment("runs " + n);
      if (n === 0) await new Promise((resolve) => setTimeout(resolve, 4000));
      return { n, runs };
    }`;
    await kafka.send("outage", [{ key: "k", value: '{"n":0}' }]);
    const outage = await consume("outage", { agent: front.agent, logic, trigger: { resultTopic: "outage.done" } });
    await until(() => outage.total());
    front.setAway(true);
    await kafka.send("outage", [{ key: "k", value: '{"n":1}' }]);
    expect((await outage.becomes("in", "failing")).reason).toMatch(/connection|broker/i);
    await outage.ended(1);
    front.setAway(false);

    expect((await readAll("outage.done", 2)).map(({ value }) => value)).toEqual([
      '{"n":0,"runs":1}',
      '{"n":1,"runs":1}',
    ]);
    expect((await outage.becomes("in", "healthy")).lastError.message).toMatch(/connection|broker/i);
    expect(await outage.total()).toBe(2);
  });

  test("T11: a wrong password shows in the CLI and a metric without the password, until the secret is put right", async () => {
    const front = await startKafkaFront(kafka, { password: PASSWORD });
    const setSecret = (value) => unit.api("/projects/locked/secrets/KAFKA", { method: "PUT", json: { value } });
    await setSecret("not the password");
    await kafka.send("locked", numbered(1));
    const sasl = { username: "app", password: "${secret.KAFKA}" };
    const locked = await consume("locked", { agent: { ...front.agent, sasl } });
    await locked.becomes("in", "failing");
    const { stdout } = await unit.cli(["triggers", "list", "locked"]);
    expect(stdout).toMatch(/locked\/in +kafka +failing .*Invalid username or password/);
    expect(stdout).not.toContain("not the password");
    expect(await metricsOf(unit.controlUrl)).toMatch(/^logicrail_trigger_healthy\{project="locked",.*\} 0$/m);

    await setSecret(PASSWORD);
    expect((await locked.ended(1)).map(resultOf)).toEqual([{ n: 0 }]);
  });

  test.for(["plain", "scram-sha-256", "scram-sha-512"])(
    "TLS with a client certificate and SASL %s",
    async (mechanism) => {
      const front = await startKafkaFront(kafka, { tls: { ...certificates, requestCert: true }, password: PASSWORD });
      const agent = { ...front.agent, tls: certificates, sasl: { mechanism, username: "app", password: PASSWORD } };
      await kafka.send(mechanism, numbered(1));
      await consume(mechanism, { agent, trigger: { resultTopic: `${mechanism}.done` } });
      expect(await readAll(`${mechanism}.done`, 1)).toMatchObject([{ value: '{"n":0}' }]);
    },
  );

  test("a topic that does not exist is named, and all that it gets later runs, also with `from: latest`", async () => {
    const front = await startKafkaFront(kafka);
    front.missing.add("unborn");
    const unborn = await consume("unborn", { agent: front.agent, trigger: { from: "latest" } });
    expect((await unborn.becomes("in", "failing")).reason).toContain('there is no topic "unborn"');
    await kafka.send("unborn", numbered(1));
    front.missing.clear();
    expect((await unborn.ended(1)).map(resultOf)).toEqual([{ n: 0 }]);
  });

  test("a broker whose certificate is not trusted is refused", async () => {
    const front = await startKafkaFront(kafka, { tls: certificates });
    const untrusted = await consume("untrusted", { agent: { ...front.agent, tls: true } });
    expect((await untrusted.becomes("in", "failing")).reason).toMatch(/certificate/);
    await untrusted.act("in", "pause");
  });

  test("a message or result that is too large is reported, and stops nothing", async ({ expect }) => {
    const front = await startKafkaFront(kafka, { maxBytes: 10_000 });
    const values = ["x".repeat(300_000), '{"size":20000}', '{"size":1}'];
    await kafka.send(
      "large",
      values.map((value) => ({ key: "k", value })),
    );
    const large = await consume("large", {
      agent: front.agent,
      logic: `export const main = ({ size }) => ({ text: "y".repeat(size) });`,
      trigger: { resultTopic: "large.done", deadLetterTopic: "large.failed" },
    });
    await expect.poll(large.committed).toBe(3);
    expect(await kafka.read("large.done")).toMatchObject([{ value: '{"text":"y"}' }]);
    const letters = (await kafka.read("large.failed")).map(({ headers }) => headers);
    expect(letters.sort((a, b) => a["logicrail-offset"] - b["logicrail-offset"])).toMatchObject([
      { "logicrail-error": expect.stringContaining("LOGICRAIL_MAX_BODY"), "logicrail-omitted": expect.any(String) },
      { "logicrail-error": expect.stringContaining("large.done refuses its result") },
    ]);
  });

  test("KafkaAgent sends text, JSON, bytes and tombstones, and refuses a bad topic", async () => {
    const logic = `export async function main({ topic }) {
      const bus = await KafkaAgent.acquire("bus");
      await bus.send(topic, [
        { key: "k", value: "ü", headers: { a: "1", none: null } },
        { key: "k", value: { n: 1 } },
        { key: "k", value: new Uint8Array([65, 66]) },
        { key: "k", value: null },
      ]);
    }`;
    await unit.deploy(projectOf("sender", { agents: { bus: kafka.agent }, triggers: {}, logic }));
    const run = async (topic) =>
      (await unit.api("/projects/sender/processes/work/run?wait=30s", { json: { topic } })).body._metadata;
    expect(await run("sent")).toMatchObject({ status: "success" });
    expect((await kafka.read("sent")).map(({ key, value, headers }) => [key, value, headers])).toEqual([
      ["k", "ü", { a: "1" }],
      ["k", '{"n":1}', {}],
      ["k", "AB", {}],
      ["k", null, {}],
    ]);
    expect((await unit.api("/projects/sender/agents/bus/test", { method: "POST" })).text).toContain("found 1 broker");
    expect((await run("no topic")).errors[0].message).toMatch(/a topic's name has/);
  });
});

test("T6, T8, T9: a backlog with no worker stays in its topic, and then runs once and in order through a rebalance and a kill", async () => {
  for (const { project } of (await unit.api("/triggers")).body.items) {
    await unit.api(`/projects/${project}`, { method: "DELETE" });
  }
  await worker.stop();
  const [count, keys] = [9_000, 4_500];
  await kafka.send(
    "crowd",
    numbered(count, (n) => ({ key: `${n % keys}` })),
  );
  const crowd = await consume("crowd", { trigger: { resultTopic: "crowd.done" } });
  await expect.poll(() => crowd.status("in")).toMatchObject({ backlog: 4_096, lag: count });
  await expect.poll(() => metricsOf(replica.controlUrl)).toContain(`logicrail_kafka_lag{project="crowd",trigger="in"`);

  const second = await unit.serve(["triggers"]);
  await until(async () => /^logicrail_kafka_lag\{project="crowd".*\} [1-9]/m.test(await metricsOf(second.controlUrl)));
  await worker.start();
  await replica.stop("SIGKILL");

  await expect.poll(crowd.committed, { timeout: 90_000 }).toBe(count);
  expect([await crowd.total(), await crowd.total("status=success")]).toEqual([count, count]);
  const firsts = [...new Set((await kafka.read("crowd.done")).map(({ value }) => JSON.parse(value).n))];
  const places = new Map(firsts.map((n, place) => [n, place]));
  expect(places.size).toBe(count);
  expect(firsts.filter((n) => n >= keys && places.get(n) < places.get(n - keys))).toEqual([]);
}, 180_000);
