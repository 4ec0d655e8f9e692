import { createHmac, randomBytes } from "node:crypto";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { startProduct } from "./support/product.ts";
import { until } from "./support/until.ts";

const SECRET = "whsec_s3cr3t";
const FROM_SECRET = ["$", "{secret.HOOK}"].join("");
const http = (path, processes, more) => ({ type: "http", path, auth: "public", processes, ...more });

const files = {
  "logicrail.yaml": {
    project: "gate",
    processes: {
      echo: { logic: ["nothing.js"], aggregator: "echo.js" },
      args: { logic: ["args.js"] },
      scripted: { logic: ["scripted.js"], aggregator: "scripted-result.js" },
      unhandled: { logic: ["throws.js"] },
      hangs: { logic: ["hangs.js"], timeout: "100ms" },
    },
    triggers: {
      echo: http("/echo/:region", ["echo"]),
      loose: { type: "http", method: "put", path: "loose/", auth: "public", processes: ["args"] },
      args: http("/args", ["args"]),
      scripted: http("/scripted", ["scripted"]),
      bare: http("/bare", ["scripted"], { encapsulation: false }),
      later: http("/later", ["scripted"], { mode: "async" }),
      impatient: http("/impatient", ["scripted"], { wait: "50ms" }),
      several: http("/several", ["unhandled", { process: "args", as: "__proto__" }, "scripted"]),
      hangs: http("/hangs", ["hangs"]),
      closed: { type: "http", path: "/closed", processes: ["echo"] },
      off: http("/off", ["args"], { enabled: false }),
      deduped: http("/deduped", ["args"], { dedupe: "header.X-Delivery" }),
      limited: http("/limited", ["args"], { rateLimit: "3/h" }),
      browser: http("/browser", ["args"], { cors: ["https://app.example.com/"] }),
      hook: http("/hook", ["scripted"], {
        auth: { hmac: { secret: FROM_SECRET, header: "X-Hub-Signature-256", prefix: "sha256=" } },
      }),
      stripe: http("/stripe", ["args"], { auth: { hmac: { secret: FROM_SECRET, scheme: "stripe" } } }),
    },
  },
  "nothing.js": "export function run() {}",
  "echo.js": `export async function run(ctx) {
    const { data, ...request } = (await ctx.payload()).http.request;
    ResultAgent.finalize({ ...request, bytes: data.length > 1000 ? data.length : [...data] });
  }`,
  "args.js": "function main(args) { return args; }",
  "throws.js": 'function main() { throw new Error("out of stock"); }',
  "hangs.js": "function main() { return new Promise(() => {}); }",
  "scripted.js": `export async function run(ctx) {
    const script = JSON.parse(new TextDecoder().decode((await ctx.payload()).http.body));
    await SessionStorageAgent.putJson("script", script);
    if (script.sleep) await new Promise((resolve) => setTimeout(resolve, script.sleep));
    if (script.fail) throw new Error(script.fail);
  }`,
  "scripted-result.js": `export async function run() {
    const { code, headers = {}, value = null, bytes } = await SessionStorageAgent.get("script");
    if (code) ResultAgent.httpStatusCode(code);
    for (const [name, text] of Object.entries(headers)) ResultAgent.httpHeader(name, text);
    ResultAgent.finalize(bytes ? Uint8Array.from(bytes) : value);
  }
  export function handleError(ctx, error) { ResultAgent.finalize({ handled: error.message }); }`,
};

let product;
let gateway;
beforeAll(async () => {
  product = await startProduct({ env: { LOGICRAIL_MAX_BODY: "1MB" } });
  gateway = product.gateway;
  await product.cli(["secrets", "set", "gate", "HOOK"], { input: SECRET });
  await product.deploy(files);
});

const idOf = (reply) => reply.headers.get("x-execution-id");
const bearer = (key) => ({ authorization: `Bearer ${key}` });
const createKey = async (name) => (await product.api("/projects/gate/keys", { json: { name } })).body.token;

describe("replies", () => {
  test("a sync call gets the envelope, and logic gets the request", async () => {
    const reply = await gateway("/echo/e%20u?a=1&b=%zz", { body: "hi", headers: { "X-Trace": "t" } });
    expect(reply.body).toEqual({
      _status: 200,
      _metadata: {
        executionId: idOf(reply),
        triggerType: "ApiRoute",
        triggerId: expect.any(String),
        creationTimestamp: expect.stringMatching(/^20.*Z$/),
        completionTimestamp: expect.stringMatching(/^20.*Z$/),
        status: "success",
      },
      data: expect.objectContaining({
        method: "POST",
        path: "/echo/e%20u",
        query: "a=1&b=%zz",
        params: { region: "e u" },
        bytes: [104, 105],
      }),
    });
    expect([reply.body.data.headers["x-trace"], reply.headers.get("x-execution-status")]).toEqual(["t", "success"]);
  });

  test.each([
    ["/scripted", { fail: "no" }, 200, "error"],
    ["/bare", { fail: "no" }, 500, "error"],
    ["/scripted", { code: 418 }, 418, "success"],
    ["/hangs", {}, 504, "error"],
    ["/several", { code: 201 }, 500, "error"],
    ["/several", { code: 503 }, 503, "error"],
  ])("%s with %o gives %i", async (path, json, status, word) => {
    const reply = await gateway(path, { json });
    expect([reply.status, reply.headers.get("x-execution-status")]).toEqual([status, word]);
  });

  test("several processes each have a key, and one that fails does not stop the next", async () => {
    const reply = await gateway("/several", { json: { value: 1 } });
    expect(reply.text).toContain('"data":{"unhandled":null,"__proto__":{"value":1},"scripted":1}');
    const { tasks } = (await product.api(`/executions/${idOf(reply)}`)).body;
    expect(reply.body._metadata.errors).toEqual([{ taskId: tasks[0].id, message: "out of stock" }]);
  });

  test("without encapsulation the body is the data, raw if logic named its type", async () => {
    expect((await gateway("/bare", { json: { value: "a" } })).text).toBe('"a"');
    const csv = await gateway("/bare", {
      json: { value: "é,b\n", headers: { "Content-Type": "text/csv", "x-own": "1" } },
    });
    expect([csv.text, csv.headers.get("content-type"), csv.headers.get("x-own")]).toEqual(["é,b\n", "text/csv", "1"]);
    const body = JSON.stringify({ bytes: [0, 255, 128], headers: { "content-type": "image/png" } });
    const image = await fetch(`${product.gatewayUrl}/bare`, { method: "POST", body });
    expect([...(await image.bytes())]).toEqual([0, 255, 128]);
  });

  test("paths and methods that no route has are refused, and so are the control port's", async () => {
    for (const path of ["/nowhere", "/off", "/metrics", "/healthz", "/api/v1/executions"])
      expect((await gateway(path)).status).toBe(404);
    const reply = await gateway("/args");
    expect([reply.status, reply.headers.get("allow")]).toEqual([405, "POST"]);
    expect((await gateway("/echo/%E0", { body: "" })).status).toBe(400);
  });

  test("a method in lower case and a path with its slash on the wrong end are taken as meant", async () => {
    for (const path of ["/loose", "/loose/"])
      expect((await gateway(path, { method: "PUT", json: { a: 1 } })).body.data).toEqual({ a: 1 });
  });
});

describe("polling", () => {
  test("an async call can be polled until it gives the sync reply, from Redis or from history", async () => {
    const accepted = await gateway("/later", {
      json: { sleep: 1000, code: 201, value: [1], headers: { "x-own": "1" } },
    });
    const location = accepted.headers.get("location");
    expect([accepted.status, accepted.body._status, "data" in accepted.body]).toEqual([202, 202, false]);
    expect(location).toBe(`/_executions/${idOf(accepted)}`);

    const ended = await gateway(`${location}?wait=50s`);
    expect([ended.status, ended.body.data, ended.headers.get("x-own")]).toEqual([201, [1], "1"]);
    expect(ended.body._metadata.creationTimestamp).toBe(accepted.body._metadata.creationTimestamp);

    const sync = await gateway("/several", { json: { value: "\ud800 \u0000" } });
    const polled = await gateway(`/_executions/${idOf(sync)}`);
    expect([polled.status, polled.text]).toEqual([sync.status, sync.text]);
  });

  test("a sync call that outlasts `wait` gets the async reply", async () => {
    const reply = await gateway("/impatient", { json: { sleep: 60_000 } });
    expect(reply.status).toBe(202);
    await until(async () => (await gateway(reply.headers.get("location"))).body._metadata.status === "running");
    await product.api(`/executions/${idOf(reply)}/cancel`, { method: "POST" });
    expect((await gateway(reply.headers.get("location"))).body._metadata.status).toBe("cancelled");
  });

  test("an unknown id is 404, and an unclear wait is 400", async () => {
    const id = idOf(await gateway("/args", { json: {} }));
    for (const unknown of ["x", "", `${id.slice(0, -8)}00000000`])
      expect((await gateway(`/_executions/${unknown}`)).status).toBe(404);
    expect((await gateway(`/_executions/${id}?wait=soon`)).body.detail).toContain("such as");
  });
});

describe("bodies", () => {
  test.each([
    ["application/vnd.api+json", "{}"],
    ["application/x-www-form-urlencoded", "a=1&a=2&b=x+y%2B"],
    ["application/json", Buffer.from([0, 255, 128])],
    ["not a type", "x"],
    [undefined, Buffer.from("x")],
    [undefined, Buffer.alloc(0)],
  ])("logic gets the bytes of a body of type %s", async (type, body) => {
    const reply = await gateway("/echo/eu", { body, headers: type ? { "content-type": type } : {} });
    expect(reply.body.data.bytes).toEqual([...Buffer.from(body)]);
  });

  test("an action gets the fields of forms, and of JSON with a byte-order mark", async () => {
    const send = async (body, type) =>
      (await gateway("/args", { body, headers: type && { "content-type": type } })).body.data;
    expect(await send("a=1&a=2&b=x+y%2B", "application/x-www-form-urlencoded")).toEqual({ a: ["1", "2"], b: "x y+" });
    expect(await send('\ufeff{"a":1}', "application/vnd.api+json")).toEqual({ a: 1 });
    const form = new FormData();
    form.set("name", "Zoë");
    expect(await send(form)).toEqual({ name: "Zoë" });
  });

  test("a large integer keeps every digit in the action, history, the CLI and a replay", async () => {
    const reply = await gateway("/args", {
      body: '{"id":8202522731445525542}',
      headers: { "content-type": "application/json" },
    });
    expect(reply.body.data).toEqual({ id: "8202522731445525542" });
    expect((await product.api(`/executions/${idOf(reply)}/payload`)).text).toBe('{"id":8202522731445525542}');
    expect((await product.cli(["executions", "replay", idOf(reply), "--wait"])).stdout).toContain(
      "8202522731445525542",
    );
  });

  test("a compressed body is inflated, unless it is cut off, too large or of an unknown kind", async () => {
    const send = (body, encoding = "gzip") => gateway("/echo/eu", { body, headers: { "content-encoding": encoding } });
    const { bytes, headers } = (await send(gzipSync("hi"))).body.data;
    expect([bytes, headers["content-encoding"], headers["content-length"]]).toEqual([[104, 105], undefined, "2"]);
    expect((await send(brotliCompressSync("hi"), "br")).body.data.bytes).toEqual([104, 105]);
    expect((await send(gzipSync(randomBytes(500)).subarray(0, 300))).status).toBe(400);
    expect((await send("x", "compress")).status).toBe(415);
    // Members in a row inflate to 8 GB in all.
    const bomb = await send(Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(2 ** 23)))).subarray(0, 2 ** 20));
    expect([bomb.status, bomb.body.limit]).toEqual([413, "LOGICRAIL_MAX_BODY"]);
  });

  test("a body may reach the limit but not pass it, whether or not its length is declared", async () => {
    expect((await gateway("/echo/eu", { body: Buffer.alloc(2 ** 20) })).body.data.bytes).toBe(2 ** 20);
    const over = Buffer.alloc(2 ** 20 + 1);
    for (const body of [over, new Blob([over]).stream()]) {
      const reply = await gateway("/echo/eu", { body, duplex: "half" });
      expect([reply.status, reply.body.detail]).toEqual([413, expect.stringContaining("1 MB (LOGICRAIL_MAX_BODY)")]);
    }
  });
});

describe("who may call", () => {
  test("a route is closed without a key; the key reaches neither logic nor history, and only it may poll", async () => {
    const [key, other] = [await createKey("one"), await createKey("two")];
    for (const headers of [{}, bearer("guess")])
      expect((await gateway("/closed", { body: "", headers })).status).toBe(401);

    const reply = await gateway("/closed", { body: "", headers: { ...bearer(key), cookie: "session=abc" } });
    expect([reply.body.data.headers.authorization, reply.body.data.headers.cookie]).toEqual([undefined, "session=abc"]);
    const stored = JSON.stringify((await product.api(`/executions/${idOf(reply)}`)).body.payload);
    expect([stored.includes(key), stored.includes("session=abc")]).toEqual([false, false]);

    const poll = async (headers) => (await gateway(`/_executions/${idOf(reply)}`, { headers })).status;
    expect([await poll({}), await poll(bearer(other)), await poll(bearer(key))]).toEqual([401, 404, 200]);
  });

  test("a signed route takes only the body that was signed, and reports a failure by its code", async () => {
    const sign = (body) => ({
      "x-hub-signature-256": `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`,
    });
    const send = async (body, headers) => (await gateway("/hook", { body, headers })).status;
    expect([await send("{}", sign("{}")), await send("{ }", sign("{}")), await send("{}", {})]).toEqual([
      200, 401, 401,
    ]);
    expect(await send('{"fail":"no"}', sign('{"fail":"no"}'))).toBe(500);
  });

  test("a signed timestamp must be recent", async () => {
    const send = async (age) => {
      const time = Math.floor(Date.now() / 1000) - age;
      const signature = createHmac("sha256", SECRET).update(`${time}.{}`).digest("hex");
      return (
        await gateway("/stripe", { json: {}, headers: { "stripe-signature": `t=${time},v1=00,v1=${signature}` } })
      ).status;
    };
    expect([await send(200), await send(400), await send(-400)]).toEqual([200, 401, 401]);
  });

  test("calls past a route's rate are refused with the time to wait", async () => {
    const replies = await Promise.all(Array.from({ length: 5 }, () => gateway("/limited", { json: {} })));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 429, 429]);
    expect(Number(replies.find(({ status }) => status === 429).headers.get("retry-after"))).toBeGreaterThan(3000);
  });

  test("browsers may call only routes that list their origin", async () => {
    const allowed = async (path, origin, more) =>
      (await gateway(path, { ...more, headers: { origin, ...more.headers } })).headers.get(
        "access-control-allow-origin",
      );
    const preflight = { method: "OPTIONS", headers: { "access-control-request-method": "POST" } };
    const origin = "https://app.example.com";
    for (const how of [preflight, { json: {} }]) {
      expect([
        await allowed("/browser", origin, how),
        await allowed("/browser", "https://other.example.com", how),
        await allowed("/args", origin, how),
      ]).toEqual([origin, null, null]);
    }
    expect(await allowed(`/_executions/${idOf(await gateway("/browser", { json: {} }))}`, origin, {})).toBe(origin);
  });
});

describe("idempotency", () => {
  test("one key gives one execution for each route, and is refused with another body", async () => {
    const send = (path, json, name = "idempotency-key") => gateway(path, { json, headers: { [name]: "order 1" } });
    const replies = await Promise.all(Array.from({ length: 5 }, () => send("/scripted", { sleep: 100, value: 1 })));
    replies.push(await send("/scripted", { sleep: 100, value: 1 }));
    expect(new Set(replies.map(({ text }) => text)).size).toBe(1);
    expect(replies[0].body.data).toBe(1);
    expect((await send("/scripted", { value: 2 })).status).toBe(422);

    const first = await send("/deduped", {}, "x-delivery");
    expect(idOf(await send("/deduped", {}, "x-delivery"))).toBe(idOf(first));
    expect((await product.api("/executions?key=order%201")).body.total).toBe(2);
  });

  test("callers with different API keys do not share idempotency keys", async () => {
    const send = async (key) =>
      idOf(await gateway("/closed", { body: "", headers: { ...bearer(key), "idempotency-key": "same" } }));
    expect(await send(await createKey("three"))).not.toBe(await send(await createKey("four")));
  });
});
