import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { z } from "zod";
import { taskIdOf } from "../../../shared/model/ids.ts";
import { tempFolder } from "../../../tests/support/folder.ts";
import { startHistory } from "../../../tests/support/history.ts";
import { appendToJournal, eventsOf, finishedExecution, planFor } from "../../../tests/support/journal.ts";
import { startWeb } from "../../../tests/support/servers/web.ts";
import { startValkey } from "../../../tests/support/valkey.ts";
import { datasetOf } from "./datasets.ts";

// What OpenLineage's specification asks of the parts that Logicrail sends. OPENLINEAGE_SCHEMA names a copy of the
// published schema, https://openlineage.io/spec/2-0-2/OpenLineage.json, which every event must then satisfy too.
const named = z.strictObject({ namespace: z.string().min(1), name: z.string().min(1) });
const errorMessage = z.strictObject({
  _producer: z.url(),
  _schemaURL: z.url(),
  message: z.string(),
  programmingLanguage: z.string(),
  stackTrace: z.string().optional(),
});
const runEvent = z.strictObject({
  eventType: z.enum(["START", "COMPLETE", "ABORT", "FAIL"]),
  eventTime: z.iso.datetime(),
  producer: z.url(),
  schemaURL: z.url(),
  run: z.strictObject({ runId: z.uuid(), facets: z.strictObject({ errorMessage }).optional() }),
  job: named,
  inputs: z.array(named),
  outputs: z.array(named),
});
const { OPENLINEAGE_SCHEMA } = process.env;
const ajv = addFormats(new Ajv2020({ strict: false }));
const published = ajv.compile(OPENLINEAGE_SCHEMA ? JSON.parse(readFileSync(OPENLINEAGE_SCHEMA, "utf8")) : true);

const taken = [];
let status = 201;
const endpoint = await startWeb(({ body }, response) => {
  const event = JSON.parse(body);
  const answer = event.job.name === "shop/unwanted" ? 422 : status;
  if (answer === 201) taken.push(event);
  response.writeHead(answer).end();
});
const stores = {
  LOGICRAIL_REDIS_URL: (await startValkey()).url,
  LOGICRAIL_CLICKHOUSE_URL: `chdb:${tempFolder()}`,
  LOGICRAIL_SHARDS: "2",
};
const exporting = { ...stores, LOGICRAIL_OPENLINEAGE_URL: endpoint.url, LOGICRAIL_OPENLINEAGE_TOKEN: "t0ken" };

async function store({ redis, history }, made, events = [], shard = 0) {
  await appendToJournal(redis, { executions: [made], events }, shard);
  await history.labels();
}

async function runOf({ execution }, task = 0) {
  const events = () => taken.filter(({ run }) => run.runId === taskIdOf(execution.id, task));
  await expect.poll(() => events().some(({ eventType }) => eventType !== "START")).toBe(true);
  for (const event of events()) expect(published(runEvent.parse(event)), ajv.errorsText(published.errors)).toBe(true);
  return events();
}

test("each task is sent as a run with its datasets, through a refusal, an outage and a restart", async () => {
  let service = await startHistory(stores);
  await store(service, finishedExecution({ plan: planFor("earlier") }));
  await service.stop();
  service = await startHistory(exporting);

  const createdAt = Date.now() - 1000;
  const made = finishedExecution({ plan: planFor("shop", ["pay", "ship", "mail"]), createdAt, durationMs: 20 });
  Object.assign(made.tasks[1], { status: "timeout", error: { name: "Timeout", message: 'too "slow"', stack: "at x" } });
  made.tasks[2] = { status: "cancelled", attempts: [] };
  const type = "automatic";
  const edges = [
    { type, label: "read by", source: "table:postgres://db/shop/orders", target: "process:shop/pay" },
    { type, label: "writes", source: "process:shop/pay", target: "file:s3://receipts/2027/a b.pdf" },
    { label: "writes", source: "emitted", target: "by logic" },
  ];
  await store(service, finishedExecution({ plan: planFor("shop", ["unwanted"]) }));
  await store(service, made, [eventsOf(made, edges)]);
  const route = { namespace: "logicrail", name: "route:POST /shop/hello" };
  expect(await runOf(made)).toMatchObject([
    { eventType: "START", eventTime: new Date(createdAt).toISOString() },
    {
      eventType: "COMPLETE",
      eventTime: new Date(createdAt + 20).toISOString(),
      job: { namespace: "logicrail", name: "shop/pay" },
      inputs: [route, { namespace: "postgres://db:5432", name: "shop.public.orders" }],
      outputs: [{ namespace: "s3://receipts", name: "2027/a b.pdf" }],
    },
  ]);
  expect((await runOf(made, 1))[1]).toMatchObject({
    eventType: "FAIL",
    run: { facets: { errorMessage: { message: 'Timeout: too "slow"', stackTrace: "at x" } } },
    inputs: [route],
    outputs: [],
  });
  expect((await runOf(made, 2))[1].eventType).toBe("ABORT");
  expect(endpoint.seen[0]).toMatchObject({ url: "/api/v1/lineage", headers: { authorization: "Bearer t0ken" } });
  await expect.poll(() => service.metrics.metrics()).toContain('logicrail_openlineage_backlog{shard="0"} 0');
  expect(await service.metrics.metrics()).toContain('logicrail_openlineage_events_total{outcome="refused"} 2');

  status = 503;
  const missed = finishedExecution({ plan: planFor("shop"), shard: 1 });
  await store(service, missed, [], 1);
  await expect.poll(() => service.metrics.metrics()).toContain('outcome="failed"');
  await service.stop();
  status = 201;
  service = await startHistory(exporting);
  expect((await runOf(missed)).map(({ eventType }) => eventType)).toEqual(["START", "COMPLETE"]);
  expect(taken).toHaveLength(8);
  await service.stop();
});

test.each([
  ["table:postgres://db:6432/shop/sales.orders", "postgres://db:6432", "shop.sales.orders"],
  ["table:mysql://db/shop/orders", "mysql://db:3306", "shop.orders"],
  ["table:mysql://db/shop/other.orders", "mysql://db:3306", "other.orders"],
  ["table:shop/store/orders", "logicrail", "table:shop/store/orders"],
  ["database:postgres://db/shop", "postgres://db:5432", "shop"],
  ["topic:kafka://broker:9092/orders", "kafka://broker:9092", "orders"],
  ["file:file:///drops/in/a.csv", "file", "/drops/in/a.csv"],
  ["http:https://crm.example.com", "https://crm.example.com", "/"],
])("%s is a dataset", (node, namespace, name) => expect(datasetOf(node)).toEqual({ namespace, name }));

test("a schedule or a parent process is no dataset", () => {
  expect(["schedule:shop/nightly", "process:shop/pay"].map(datasetOf)).toEqual([undefined, undefined]);
});
