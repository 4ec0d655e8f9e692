import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { beforeAll, test, vi } from "vitest";
import { ROOT } from "../support/cli.ts";
import { startProduct } from "../support/product.ts";
import { startCouchDb } from "../support/servers/couchdb.ts";
import { startKafka } from "../support/servers/kafka.ts";
import { startMinio } from "../support/servers/minio.ts";
import { startPostgres } from "../support/servers/postgres.ts";
import { startSmtp } from "../support/servers/smtp.ts";
import { startWeb } from "../support/servers/web.ts";
import { resultOf, watchProject } from "../support/triggers.ts";
import { until } from "../support/until.ts";

vi.setConfig({ maxConcurrency: 20, testTimeout: 180_000 });

let product;
let couch;
let minio;
let kafka;
let postgres;
beforeAll(async () => {
  [product, couch, minio, kafka, postgres] = await Promise.all([
    startProduct(),
    startCouchDb(),
    startMinio(),
    startKafka(3),
    startPostgres(),
  ]);
});

async function deploy(project, secrets, env) {
  for (const [name, value] of Object.entries(secrets)) {
    await product.api(`/projects/${project}/secrets/${name}`, { method: "PUT", json: { value } });
  }
  const { code, stderr } = await product.cli(["deploy", join(ROOT, "examples", project)], { env });
  if (code !== 0) throw new Error(stderr);
  return watchProject(product, project);
}

const edgesOf = async (project, label) =>
  (await product.api(`/events?project=${project}&label=${label}`)).body.items
    .map((event) => `${event.sourceDigitalIdentity} > ${event.targetDigitalIdentity}`)
    .sort();
const attemptsOf = ({ tasks }) => tasks[0].attempts.map(({ status }) => status);
const refuse = (response, status) => void response.writeHead(status).end("Not now");

test.concurrent("question-feed stores and announces each question once, though the API, the chat and CouchDB each fail", async ({
  expect,
}) => {
  const question = (id, ...tags) => ({
    question_id: id,
    tags,
    title: `Q&amp;A ${id}`,
    link: `https://q.example/${id}`,
  });
  const questions = [question(1, "couchdb"), question(2, "couchdb", "openwhisk"), question(3, "couchdb")];
  const asked = [];
  const stack = await startWeb(({ url }, response) => {
    const { tagged, page } = Object.fromEntries(new URL(url, "http://stack").searchParams);
    if (asked.push(Date.now()) === 2) return refuse(response, 502);
    const matching = questions.filter(({ tags }) => tags.includes(tagged));
    const body = { items: matching.slice(page * 2 - 2, page * 2), has_more: matching.length > page * 2 };
    response.writeHead(200, { "content-type": "application/json", "content-encoding": "gzip" });
    response.end(gzipSync(JSON.stringify({ ...body, backoff: asked.length === 1 ? 1 : undefined })));
  });
  const posted = [];
  const chat = await startWeb(({ url, body }, response) =>
    chat.seen.length === 1 ? refuse(response, 503) : posted.push(`${url} ${JSON.parse(body).text}`),
  );
  let hasRefusedMark = false;
  const flakyCouch = await startWeb(async ({ url, method, headers, body }, response) => {
    if (!hasRefusedMark && body.includes('"announced":true')) {
      hasRefusedMark = true;
      return refuse(response, 500);
    }
    const { authorization } = headers;
    const reply = await fetch(couch.url + url, { method, headers: { authorization }, body: body.length ? body : null });
    response.writeHead(reply.status).end(await reply.text());
  });
  await until(async () => (await couch.call("/questions", { method: "PUT" })).status < 300);
  const feed = await deploy(
    "question-feed",
    { COUCHDB_PASSWORD: couch.password, CHAT_WEBHOOK: `${chat.url}/hooks/T0/B0` },
    { STACK_URL: stack.url, COUCHDB_URL: `${flakyCouch.url}/questions` },
  );
  expect((await feed.act("feed", "pause")).body.source).toBe("every 5m");

  async function tick(at, count) {
    const { stdout } = await product.cli(["run", "question-feed", "--trigger", "feed", "--at", at, "--json"]);
    const { data, _metadata } = JSON.parse(stdout);
    expect(data).toEqual({ started: count });
    const children = await feed.ended(count, `parent=${_metadata.executionId}`);
    expect(children.map(({ status }) => status)).toEqual(Array(count).fill("success"));
  }
  await tick("2027-01-01T00:00:00Z", 3);
  expect(asked[1] - asked[0]).toBeGreaterThanOrEqual(990);
  questions[0].score = 7;
  questions.push(question(4, "openwhisk"));
  await tick("2027-01-01T00:05:00Z", 4);

  expect(posted.sort()).toEqual([1, 2, 3, 4].map((id) => `/hooks/T0/B0 <https://q.example/${id}|Q&amp;A ${id}>`));
  const { rows } = (await couch.call("/questions/_all_docs?include_docs=true")).body;
  expect(rows.map(({ doc }) => doc)).toMatchObject(questions.map((question) => ({ question, announced: true })));
  expect(await edgesOf("question-feed", "QuestionAnnounced")).toEqual(
    [1, 2, 3, 4].map((id) => `question ${id} > chat`),
  );
});

/** Stands in for Livy's batch API, as its REST documentation describes it. The first reply to a POST is lost. */
function startLivy(batches) {
  return startWeb(({ method, url, headers, body }, response) => {
    const { pathname, searchParams } = new URL(url, "http://livy");
    if (headers.authorization !== `Basic ${btoa("livy:spark")}`) return refuse(response, 401);
    if (method === "POST") {
      if (!headers["x-requested-by"]) return refuse(response, 400);
      batches.push({ id: batches.length, state: "starting", appId: null, log: [], ...JSON.parse(body) });
      response.statusCode = 201;
      return batches.length === 2 ? void response.destroy() : batches.at(-1);
    }
    const from = Number(searchParams.get("from"));
    if (pathname === "/batches") return { from, total: batches.length, sessions: batches.slice(from, from + 1) };
    const batch = batches[pathname.split("/")[2]];
    const end = batch.name.includes("broken") ? "dead" : "success";
    return Object.assign(batch, {
      appId: `application_${batch.id}`,
      state: batch.state === "starting" ? "running" : end,
    });
  });
}

test.concurrent("daily-report submits one batch for an object, though Livy's reply is lost, and follows it to its end", async ({
  expect,
}) => {
  const batches = [{ id: 0, name: null, state: "running" }];
  const livy = await startLivy(batches);
  const { bucket, client, agent } = minio;
  const report = await deploy(
    "daily-report",
    { S3_SECRET_KEY: agent.password, LIVY_PASSWORD: "spark" },
    {
      ...{ REPORT_BUCKET: bucket, S3_ENDPOINT: agent.endpoint, S3_ACCESS_KEY: agent.username },
      ...{ LIVY_URL: livy.url, LIVY_POLL: "300ms", REPORT_POLL: "200ms" },
    },
  );
  const put = (Key) => client.send(new PutObjectCommand({ Bucket: bucket, Key, Body: "a,b" }));
  await put("weekly.csv");
  await put("dailyreport 01.csv");
  const [submit, follow] = await report.ended(2);
  expect([attemptsOf(submit), resultOf(submit)]).toEqual([["error", "success"], { batch: 1 }]);
  expect([attemptsOf(follow), follow.parentId]).toEqual([["error", "success"], submit.id]);
  expect(Date.parse(follow.tasks[0].attempts[0].startedAt) - Date.parse(follow.createdAt)).toBeGreaterThanOrEqual(290);

  await put("dailyreport broken.csv");
  expect((await report.ended(4))[3].tasks[0].error.message).toBe("Batch 2 is dead");
  expect(batches.slice(1).map(({ args }) => args[0])).toEqual(
    ["01", "broken"].map((name) => `s3a://drops/dailyreport ${name}.csv`),
  );
  expect(await edgesOf("daily-report", "ReportSummarised")).toEqual([
    "s3://drops/dailyreport 01.csv > s3://drops/summaries/dailyreport 01.csv",
  ]);
});

test.concurrent("orders are stored, answered and assigned once, though the database fails; bad ones become dead letters and mail", async ({
  expect,
}) => {
  const smtp = await startSmtp();
  await postgres.query(readFileSync(join(ROOT, "examples/orders/schema.sql"), "utf8"));
  // A sequence is not rolled back, so this fails only the first insert and the first assignment.
  await postgres.query(`
    CREATE SEQUENCE inserts; CREATE SEQUENCE assignments;
    CREATE FUNCTION fail_once() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN IF nextval(TG_ARGV[0]) = 1 THEN RAISE 'not now'; END IF; RETURN NEW; END $$;
    CREATE TRIGGER inserting BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION fail_once('inserts');
    CREATE TRIGGER assigning BEFORE UPDATE OF team ON orders FOR EACH ROW EXECUTE FUNCTION fail_once('assignments')`);
  const order = (id, cents) => JSON.stringify({ id, customer: "O'Neil & Co", cents });
  const values = [order("A-1", 1250), "{", order("A-2", -5), order("A-3", 250_000), order("A-1", 1250)];
  await kafka.send(
    "orders",
    values.map((value) => ({ key: "c-1", value })),
  );
  const orders = await deploy(
    "orders",
    { DATABASE_URL: postgres.url, SMTP_URL: smtp.url },
    { KAFKA_BROKERS: kafka.agent.brokers[0] },
  );

  const executions = await orders.ended(9);
  expect(executions.filter((each) => attemptsOf(each).length > 1).map(({ trigger }) => trigger.name)).toEqual([
    "orders",
    "placed",
  ]);
  await expect.poll(() => kafka.committed("logicrail.orders.orders", "orders")).toBe(5);
  expect((await kafka.read("orders.done")).map(({ key, value }) => [key, JSON.parse(value)])).toEqual([
    ["c-1", { id: "A-1", status: "accepted" }],
    ["c-1", { id: "A-3", status: "accepted" }],
    ["c-1", { id: "A-1", status: "repeated" }],
  ]);
  expect((await kafka.read("orders.failed")).map(({ value }) => value)).toEqual([values[1], values[2]]);
  expect(await postgres.query("SELECT id, customer, cents, team FROM orders ORDER BY id")).toEqual([
    { id: "A-1", customer: "O'Neil & Co", cents: "1250", team: "retail" },
    { id: "A-3", customer: "O'Neil & Co", cents: "250000", team: "key accounts" },
  ]);
  expect(await edgesOf("orders", "OrderAssigned")).toEqual(["A-1 > retail", "A-3 > key accounts"]);
  expect(smtp.received.map(({ to, raw }) => `${to} ${/Not an order: .*/.exec(raw)}`).sort()).toEqual([
    "operations@example.com Not an order: cents must be a whole number above 0",
    "operations@example.com Not an order: the message is not JSON",
  ]);
});
