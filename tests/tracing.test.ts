import { execFileSync } from "node:child_process";
import protobuf from "protobufjs";
import { beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "./support/cli.ts";
import { startProduct } from "./support/product.ts";
import { startKafka } from "./support/servers/kafka.ts";
import { startWeb } from "./support/servers/web.ts";
import { until } from "./support/until.ts";

/** As much of OTLP as these tests read. */
const Export = protobuf
  .parse(`syntax = "proto3";
    message Export { repeated ResourceSpans resources = 1; }
    message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopes = 2; }
    message Resource { repeated Attribute attributes = 1; }
    message ScopeSpans { repeated Span spans = 2; }
    message Span {
      bytes trace = 1; bytes id = 2; bytes parent = 4; string name = 5; int32 kind = 6; fixed64 start = 7; fixed64 end = 8;
      repeated Attribute attributes = 9; Status status = 15;
    }
    message Attribute { string key = 1; Value value = 2; }
    message Value { string text = 1; }
    message Status { string message = 2; int32 code = 3; }`)
  .root.lookupType("Export");
const KINDS = ["", "internal", "server", "client", "producer", "consumer"];

const SECRET = "s3cret-of-the-agent";
const CALLER = "00f067aa0ba902b7";
const traceId = (digit) => digit.repeat(32);
const traceparent = (digit, flags = "01") => `00-${traceId(digit)}-${CALLER}-${flags}`;

const FILES = {
  "first.js": "export const main = (args) => args;",
  "call.js": `
    import { HttpAgent, KafkaAgent, ProcessAgent } from "logicrail/sdk";
    export async function main({ name, all }) {
      await (await HttpAgent.acquire("web")).fetch(name + "?private=1");
      if (all) await (await KafkaAgent.acquire("bus")).send("in", [{ key: name, value: { name: name + "-consumed" } }]);
      if (all) await ProcessAgent.invoke("child", { name: name + "-child" });
      return name;
    }`,
};

let [product, kafka, web, collector] = [];
let isCollecting = true;
const spans = [];

beforeAll(async () => {
  collector = await startWeb(({ body }, response) => {
    if (!isCollecting) return void response.writeHead(400).end();
    const textsOf = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, value.text]));
    for (const { resource, scopes } of Export.decode(body).resources) {
      for (const span of scopes.flatMap((scope) => scope.spans)) {
        const [trace, id, parent] = [span.trace, span.id, span.parent].map((bytes) =>
          Buffer.from(bytes).toString("hex"),
        );
        const [start, end] = [span.start, span.end].map((time) => Number(time) / 1e6);
        const attributes = textsOf([...resource.attributes, ...span.attributes]);
        spans.push({ ...span, trace, id, parent, start, end, attributes, error: span.status?.message });
      }
    }
    response.end();
  });
  web = await startWeb(({ url, socket }) => (url.includes("broken") ? void socket.destroy() : {}));
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=data",
    OTEL_SERVICE_NAME: "rail",
  };
  [product, kafka] = await Promise.all([startProduct({ env }), startKafka()]);
  await product.cli(["secrets", "set", "shop", "KEY"], { input: SECRET });
  const calling = { file: "call.js", agents: ["web", "bus"] };
  await product.deploy({
    "logicrail.yaml": {
      project: "shop",
      agents: { bus: kafka.agent, web: { type: "http", url: `${web.url}/\${secret.KEY}/` } },
      processes: {
        work: { logic: ["first.js", calling], retry: { attempts: 2, backoff: "1ms" } },
        child: { logic: [calling] },
      },
      triggers: {
        route: { type: "http", method: "POST", path: "/work", auth: "public", processes: ["work"] },
        topic: { type: "kafka", agent: "bus", topic: "in", resultTopic: "out", processes: ["child"] },
      },
    },
    ...FILES,
  });
});

const send = (json, headers) => product.gateway("/work", { json, headers });
const receivedBy = (name) => web.seen.find(({ url }) => url.includes(`/${name}?`)).headers;
const traceOf = (id, count) =>
  until(() => spans.filter(({ trace }) => trace === id).length >= count && spans.filter(({ trace }) => trace === id));

/** Each span under its parent, in order of name. */
const draw = (all, parentId, indent = "") =>
  all
    .filter(({ parent }) => parent === parentId)
    .sort((a, b) => a.name.localeCompare(b.name))
    .flatMap(({ id, name, kind }) => [`${indent}${name} (${KINDS[kind]})`, ...draw(all, id, `${indent}  `)]);

describe.concurrent("a trace", () => {
  test("goes from the request through queue, logic and agents to HTTP, Kafka and children", async () => {
    const { body } = await send(
      { name: "whole", all: true },
      { traceparent: traceparent("1"), tracestate: "vendor=7" },
    );
    const all = await traceOf(traceId("1"), 17);
    expect(draw(all, CALLER)).toEqual([
      "submit shop/route (server)",
      "  queue shop/route (internal)",
      "  task shop/work (internal)",
      "    logic call.js (internal)",
      "      bus send (producer)",
      "        submit shop/topic (consumer)",
      "          queue shop/topic (internal)",
      "          task shop/child (internal)",
      "            logic call.js (internal)",
      "              web fetch (client)",
      "      process invoke (internal)",
      "      web fetch (client)",
      "    logic first.js (internal)",
      "    queue shop/child (internal)",
      "    task shop/child (internal)",
      "      logic call.js (internal)",
      "        web fetch (client)",
    ]);
    const named = (name) => all.find((span) => span.name === name);
    const fetched = all.find(({ attributes }) => attributes["logicrail.target"] === "GET whole → 200");
    const logic = all.find(({ id }) => id === fetched.parent);
    expect([logic.start <= fetched.start, fetched.end <= logic.end]).toEqual([true, true]);
    expect(receivedBy("whole")).toMatchObject({
      traceparent: `00-${traceId("1")}-${fetched.id}-01`,
      tracestate: "vendor=7",
    });
    expect(named("task shop/work").attributes).toMatchObject({
      "service.name": "rail",
      "logicrail.execution.id": body._metadata.executionId,
    });
    expect((await kafka.read("in"))[0].headers.traceparent).toContain(named("bus send").id);
    expect((await until(async () => (await kafka.read("out"))[0])).headers.traceparent).toContain(
      named("submit shop/topic").id,
    );
    expect(collector.seen[0]).toMatchObject({ url: "/v1/traces", headers: { "x-team": "data" } });
  });

  test("shows each failed attempt, with no secret or query string", async () => {
    await send({ name: "broken" }, { traceparent: traceparent("2") });
    const failed = (await traceOf(traceId("2"), 10)).filter(({ error }) => error).map(({ name }) => name);
    expect(failed.sort()).toEqual(["logic call.js", "task shop/work", "web fetch"].flatMap((name) => [name, name]));
    expect(Buffer.concat(collector.seen.map(({ body }) => body)).toString()).not.toMatch(
      new RegExp(`${SECRET}|private`),
    );
  });

  test("starts anew without a valid traceparent, and is passed on but not kept if the caller does not sample", async () => {
    await send({ name: "unsampled" }, { traceparent: traceparent("3", "00") });
    expect(receivedBy("unsampled").traceparent).toMatch(new RegExp(`^00-${traceId("3")}-\\w{16}-00$`));
    for (const [name, headers] of [
      ["none", {}],
      ["invalid", { traceparent: "00-nonsense" }],
    ]) {
      await send({ name }, headers);
      expect(draw(await traceOf(receivedBy(name).traceparent.split("-")[1], 6), "")).toHaveLength(6);
    }
    expect(spans.filter(({ trace }) => trace === traceId("3"))).toEqual([]);
  });
});

test("one /metrics covers every process of up", async () => {
  const text = await (await fetch(`${product.controlUrl}/metrics`)).text();
  expect(text).toMatch(/^logicrail_executions_total\{.*child="front"/m);
  expect(text).toMatch(/^logicrail_journal_lag_seconds\{.*child="back"/m);
});

test("a collector that refuses costs no execution, and the last spans are sent at a stop", async () => {
  isCollecting = false;
  expect((await send({ name: "refused" })).body.data).toBe("refused");
  await product.supervisor.until(() => product.supervisor.output().includes("Traces could not be sent"));
  isCollecting = true;
  await send({ name: "last" }, { traceparent: traceparent("4") });
  await product.stop();
  expect(spans.filter(({ trace }) => trace === traceId("4"))).toHaveLength(6);
});

test("with no endpoint, no service loads an OpenTelemetry package", () => {
  const script = `
    import { registerHooks } from "node:module";
    registerHooks({ resolve(name, context, next) {
      // prom-client always loads the API package, for exemplars.
      if (name.includes("opentelemetry") && !context.parentURL.includes("/prom-client/")) console.log(name);
      return next(name, context);
    } });
    const { SERVICES } = await import("./cli/supervisor/services.ts");
    await Promise.all([import("./cli/supervisor/run-services.ts"), ...Object.values(SERVICES).map(({ load }) => load())]);
    console.log(await (await import("./shared/telemetry/tracing.ts")).openTracing({}));`;
  expect(execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd: ROOT, encoding: "utf8" })).toBe(
    "undefined\n",
  );
});
