// Each limit at its default, on services whose heaps are too small to hold what passes it many times over.
import { createServer, request } from "node:http";
import { pipeline, Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startProduct } from "./support/product.ts";
import { until } from "./support/until.ts";

const MB = 2 ** 20;
function* endless() {
  for (const chunk = Buffer.alloc(MB, "x"); ; ) yield chunk;
}
const source = createServer((_, response) => pipeline(Readable.from(endless()), response, () => {}));

const LOGIC = {
  size: "const main = ({ value }) => ({ bytes: value.length });",
  result: "const main = ({ bytes }) => 'x'.repeat(bytes - 2);",
  reply: "const main = async () => (await (await HttpAgent.acquire('source')).fetch('/')).arrayBuffer();",
  meta: "const main = ({ bytes }) => EventAgent.emit([{ labelName: 'L', sourceDID: 1, targetDID: 2, meta: 'é'.repeat(bytes / 2) }]);",
  events: `async function main() {
    for (;;) await EventAgent.emit(Array.from({ length: 1000 }, () => ({ labelName: "Many", sourceDID: 1, targetDID: 2 })));
  }`,
  children: "const main = () => ProcessAgent.invokeAll('size', Array(100_001).fill(0));",
  depth:
    "const main = async () => (await ProcessAgent.invoke('depth', {}).catch((error) => console.error(error.message)), {});",
  logs: "function main() { for (;;) console.log('x'.repeat(1000)); }",
};

let product;
let pids;
beforeAll(async () => {
  await new Promise((resolve) => source.listen(0, "127.0.0.1", resolve));
  const each = (make) => Object.fromEntries(Object.keys(LOGIC).map((name) => [name, make(name)]));
  const files = {
    "logicrail.yaml": {
      project: "limits",
      agents: { source: { type: "http", url: `http://127.0.0.1:${source.address().port}` } },
      processes: each((name) => ({
        logic: [{ file: `${name}.js`, agents: ["source"] }],
        timeout: name === "logs" ? "3s" : "1m",
      })),
      triggers: each((name) => ({ type: "http", path: `/${name}`, auth: "public", wait: "1m", processes: [name] })),
    },
    ...Object.fromEntries(Object.entries(LOGIC).map(([name, code]) => [`${name}.js`, code])),
  };
  const env = { NODE_OPTIONS: "--max-old-space-size=192", LOGICRAIL_GRACE: "1s" };
  product = await startProduct({ projects: [files], env });
  pids = product.pids();
});
afterAll(() => source.close().closeAllConnections());

const errorOf = async (path, json = {}) => (await product.gateway(path, { json })).body._metadata.errors?.[0].message;
const post = (body, headers) =>
  product.gateway("/size", { body, headers: { "content-type": "application/octet-stream", ...headers } });

test("a body: at the limit, past it, inflating past it, and without end", async () => {
  expect((await post(Buffer.alloc(16 * MB))).body.data).toEqual({ bytes: 16 * MB });
  const bomb = Buffer.concat(Array(64).fill(gzipSync(Buffer.alloc(32 * MB))));
  for (const reply of [await post(Buffer.alloc(16 * MB + 1)), await post(bomb, { "content-encoding": "gzip" })]) {
    expect([reply.status, reply.body.detail]).toEqual([413, expect.stringContaining("LOGICRAIL_MAX_BODY")]);
  }

  const upload = request(`${product.gatewayUrl}/size`, { method: "POST" });
  pipeline(Readable.from(endless()), upload, () => {});
  const { statusCode } = await new Promise((resolve) => upload.on("response", resolve));
  upload.destroy();
  expect(statusCode).toBe(413);
});

test.each([
  ["/result", 16 * MB, 16 * MB + 1, "LOGICRAIL_MAX_RESULT"],
  ["/meta", 32_768, 32_770, "LOGICRAIL_MAX_EVENT_META"],
])("%s takes %i bytes and not %i", async (path, most, more, setting) => {
  expect(await errorOf(path, { bytes: most })).toBeUndefined();
  expect(await errorOf(path, { bytes: more })).toContain(setting);
});

test("an agent's reply without end", async () => {
  expect(await errorOf("/reply")).toContain("LOGICRAIL_MAX_AGENT_REPLY");
});

test("events, of which those within the limit stay", async () => {
  expect(await errorOf("/events")).toContain("LOGICRAIL_MAX_EVENTS");
  expect((await product.api("/events?label=Many&limit=1")).body.total).toBe(100_000);
});

test("children, of which none starts", async () => {
  expect(await errorOf("/children")).toContain("LOGICRAIL_MAX_CHILDREN");
  expect((await product.api("/executions?process=size&limit=1")).body.total).toBe(1);
});

test("a chain of invokes", async () => {
  await errorOf("/depth");
  await until(async () => (await product.api("/executions?process=depth&status=success")).body.total === 17);
  const [last] = (await product.api("/executions?process=depth")).body.items;
  expect((await product.api(`/executions/${last.id}`)).text).toContain("LOGICRAIL_MAX_DEPTH");
});

test("no process was lost to any of that", () => {
  expect(product.pids()).toEqual(pids);
});

test("endless logging is cut, and does not keep the product from stopping", async () => {
  const reply = product.gateway("/logs", { json: {} });
  const { id } = await until(async () => (await product.api("/executions?process=logs")).body.items[0]);
  expect(await product.stop("SIGTERM")).toBe(0);
  expect((await reply).headers.get("x-execution-id")).toBe(id);

  await product.start();
  expect((await product.gateway(`/_executions/${id}?wait=50s`)).status).toBe(504);
  const { logs } = (await product.api(`/executions/${id}`)).body.tasks[0].attempts[0].logics[0];
  expect(logs.at(-1).message).toContain("LOGICRAIL_MAX_LOGS");
  expect(logs.reduce((bytes, { message }) => bytes + message.length, 0)).toBeLessThan(MB + 2048);
});
