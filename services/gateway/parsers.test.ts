import { createHmac } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Problem } from "../../shared/model/problem.ts";
import { releaseOf } from "../../tests/support/queue.ts";
import { idempotencyOf } from "./idempotency.ts";
import { createRouter } from "./router.ts";
import { requireSignature } from "./signature.ts";

const seeded = { seed: 5, numRuns: 1000 };

const routerOf = (...routes) => {
  const triggers = routes.map((route) => [
    route,
    { type: "http", method: route.split(" ")[0], path: route.split(" ")[1], processes: ["a"] },
  ]);
  return createRouter([releaseOf({ a: {} }, Object.fromEntries(triggers))]);
};

test.each([
  ["GET", "/a/new", "GET /a/new", {}],
  ["GET", "/a/7/", "GET /a/:id", { id: "7" }],
  ["PUT", "/a/new", "PUT /a/:name", { name: "new" }],
  ["GET", "/a/new/b", "GET /:x/new/b", { x: "a" }],
  ["GET", "/a/x%2Fy%20z", "GET /a/:id", { id: "x/y z" }],
  ["GET", "/caf%C3%A9", "GET /café", {}],
  ["GET", "/cafe%CC%81", "GET /café", {}],
])("%s %s goes to %s", (method, path, name, params) => {
  const match = routerOf("GET /a/new", "GET /a/:id", "PUT /a/:name", "GET /:x/new/b", "GET /café").find(method, path);
  expect([match.route.trigger.name, match.params]).toEqual([name, params]);
});

test("any text survives as a path parameter, and any path is matched or refused cleanly", () => {
  const router = routerOf("GET /a/:id");
  fc.assert(
    fc.property(
      fc.string({ unit: "grapheme", minLength: 1 }),
      fc.string({ unit: fc.constantFrom(..."/a%2fE0:") }),
      (value, path) => {
        expect(router.find("GET", `/a/${encodeURIComponent(value)}`).params.id).toBe(value);
        try {
          expect(router.methodsAt(path)).toEqual(router.find("GET", path) ? ["GET"] : []);
        } catch (error) {
          expect(error).toMatchObject({ name: "Problem", status: 400 });
        }
      },
    ),
    seeded,
  );
});

test("only the right signature passes, whatever else the header holds", () => {
  const body = Buffer.from("{}");
  const junk = fc.string({
    unit: fc.constantFrom("t=", "v1=", ",", "=", "0", "a", " ", "é", String(Math.floor(Date.now() / 1000))),
  });
  fc.assert(
    fc.property(junk, fc.constantFrom("body", "stripe"), (header, scheme) => {
      expect(() => requireSignature({ secret: "s", header: "h", prefix: "", scheme }, { h: header }, body)).toThrow(
        Problem,
      );
      const time = Math.floor(Date.now() / 1000);
      const signed = `t=${time},${header},v1=${createHmac("sha256", "s").update(`${time}.{}`).digest("hex")}`;
      requireSignature({ secret: "s", header: "h", prefix: "", scheme: "stripe" }, { h: signed }, body);
    }),
    seeded,
  );
});

test.each([
  ['{"a":{"id":8202522731445525542}}', "", "8202522731445525542"],
  ['\ufeff{"a":{"id":"x"}}', "", "x"],
  ['{"a":{"id":0}}', "", "0"],
  ['{"a":null}', "", undefined],
  ["", "", undefined],
  ["a.id=x+y", "application/x-www-form-urlencoded", "x y"],
])("dedupe reads body.a.id from %s", (body, type, key) => {
  const request = { url: "/", headers: { "content-type": type } };
  expect(idempotencyOf(request, Buffer.from(body), { dedupe: "body.a.id" })?.key).toBe(key);
});
