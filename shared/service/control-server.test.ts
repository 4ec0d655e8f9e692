import { expect, test } from "vitest";
import { z } from "zod";
import { silentLog } from "../../tests/support/log.ts";
import { Problem } from "../model/problem.ts";
import { createMetrics } from "../telemetry/metrics.ts";
import { createControlServer } from "./control-server.ts";

let reasons = [];
const metrics = createMetrics();
const server = createControlServer({
  log: silentLog,
  readMetrics: () => metrics.metrics(),
  whyNotReady: () => reasons,
});
server.get("/busy", () => Promise.reject(new Problem(429, "Too many", { retryAfter: 3, limit: "10/s" })));
server.get("/bug", () => Promise.reject(new Error("password=hunter2")));
server.post("/things/:name", (request) => z.object({ size: z.number() }).parse(request.body));

test("a problem becomes a document with its status, members and Retry-After", async () => {
  const reply = await server.inject("/busy");
  expect(reply.headers).toMatchObject({ "retry-after": "3", "content-type": /^application\/problem\+json/ });
  expect(reply.json()).toMatchObject({ status: 429, title: "Too Many Requests", detail: "Too many", limit: "10/s" });
});

test("bad input is a 400 that names the cause", async () => {
  const post = (url, payload) =>
    server.inject({ method: "POST", url, payload, headers: { "content-type": "application/json" } });
  expect((await post("/things/a", '{"size":"x"}')).json()).toMatchObject({
    status: 400,
    detail: expect.stringMatching(/^size: .*expected number/),
  });
  expect((await post("/things/a", "{")).json()).toMatchObject({ status: 400, detail: expect.stringMatching(/JSON/) });
  expect((await post("/things/%zz", "{}")).json()).toMatchObject({ status: 400, title: "Bad Request" });
  expect((await server.inject("/nothing?token=x")).json().detail).toMatch(/^There is no GET \/nothing on/);
});

test("the text of an unexpected error stays on the server", async () => {
  const reply = await server.inject("/bug");
  expect(reply.statusCode).toBe(500);
  expect(reply.body).not.toContain("hunter2");
});

test("a process that is not ready says why, and is still healthy", async () => {
  expect((await server.inject("/readyz")).statusCode).toBe(200);
  reasons = ["Redis cannot be reached"];
  expect((await server.inject("/readyz")).json()).toMatchObject({ status: 503, detail: "Redis cannot be reached" });
  expect((await server.inject("/healthz")).statusCode).toBe(200);
});

test("every metric has the product's prefix", async () => {
  const { body } = await server.inject("/metrics");
  expect(body).toMatch(/^logicrail_process_cpu_seconds_total \d/m);
  expect(body.split("\n").filter((line) => !/^(#|logicrail_|$)/.test(line))).toEqual([]);
});
