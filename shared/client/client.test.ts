import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, expect, test } from "vitest";
import { createClient } from "./client.js";

const ENDED = { "content-type": "application/json", "x-execution-id": "e", "x-execution-status": "success" };
const REPLIES = {
  busy: (response) => response.writeHead(429).end(),
  lost: (response) => response.destroy(),
  unknown: (response) => response.writeHead(503, { "x-execution-id": "e" }).end(),
  done: (response) => response.writeHead(200, ENDED).end('{"id":8202522731445525542}'),
};

let script = [];
let seen = [];
const gateway = createServer((request, response) => {
  seen.push(`${request.method} ${request.url.split("?")[0]}`);
  REPLIES[script.shift()](response);
}).listen(0, "127.0.0.1");
await once(gateway, "listening");
afterAll(() => gateway.close());
const client = createClient({ url: `http://127.0.0.1:${gateway.address().port}` });

test.each([
  ["a refused call is sent again", ["busy", "done"], {}, ["POST /a", "POST /a"]],
  [
    "a call of unknown outcome is polled",
    ["unknown", "lost", "done"],
    {},
    ["POST /a", "GET /_executions/e", "GET /_executions/e"],
  ],
  ["a lost call with a key is sent again", ["lost", "done"], { idempotencyKey: "k" }, ["POST /a", "POST /a"]],
])("%s", async (_, replies, options, requests) => {
  [script, seen] = [replies, []];
  expect((await client.run("/a", {}, options)).data).toEqual({ id: "8202522731445525542" });
  expect(seen).toEqual(requests);
});

test("a lost call without a key is never sent again", async () => {
  [script, seen] = [["lost", "done"], []];
  await expect(client.run("/a", {})).rejects.toThrow();
  expect(seen).toEqual(["POST /a"]);
});
