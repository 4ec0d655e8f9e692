import * as fc from "fast-check";
import { expect, test } from "vitest";
import { indexRoutes } from "./routes.ts";

const route = fc.record({
  method: fc.constantFrom("GET", "POST"),
  path: fc.array(fc.constantFrom("a", "ü", ":x", ":y"), { maxLength: 3 }).map((segments) => `/${segments.join("/")}`),
});

const REQUESTS = [0, 1, 2, 3].flatMap((length) =>
  Array.from({ length: 3 ** length }, (_, n) =>
    Array.from({ length }, (_, place) => ["a", "ü", "z"][Math.floor(n / 3 ** place) % 3]),
  ),
);

function matches({ path }, request) {
  const segments = path.split("/").filter(Boolean);
  return (
    segments.length === request.length && segments.every((each, place) => each[0] === ":" || each === request[place])
  );
}

test("two routes overlap exactly when some request matches both", () => {
  fc.assert(
    fc.property(fc.array(route, { maxLength: 5 }), route, (owned, wanted) => {
      const rivals = owned.filter(
        (each) =>
          each.method === wanted.method &&
          REQUESTS.some((request) => matches(each, request) && matches(wanted, request)),
      );
      const found = indexRoutes(owned.map((each) => [each, each]))(wanted);
      if (rivals.length === 0) expect(found).toBeUndefined();
      else expect(rivals).toContain(found);
    }),
    { seed: 7, numRuns: 500 },
  );
});

test("composed and decomposed letters are the same path", () => {
  expect(indexRoutes([[{ method: "GET", path: "/\u00fc" }, "owner"]])({ method: "GET", path: "/u\u0308" })).toBe(
    "owner",
  );
});
