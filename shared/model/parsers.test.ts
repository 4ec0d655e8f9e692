import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createdAtOf, createExecutionId, firstIdAt, isExecutionId, shardOf, taskIdOf } from "./ids.ts";
import { duration, formatDuration, formatSize, rate, size } from "./units.ts";
import { matchesWildcard } from "./wildcard.ts";

const seeded = { seed: 11, numRuns: 2000 };

test.each([
  [duration, "500ms", 500],
  [duration, " 1.5 S ", 1500],
  [duration, "7d", 604_800_000],
  [size, "128MB", 2 ** 27],
  [size, "32 kb", 32_768],
  [size, 100, 100],
  [rate, "100/s", { count: 100, perMs: 1000 }],
  [rate, "5 / 30s", { count: 5, perMs: 30_000 }],
])("a quantity is read as meant: %#", (schema, text, value) => {
  expect(schema.parse(text)).toEqual(value);
});

test.each([
  [duration, 30],
  [duration, "-1s"],
  [duration, "1constructor"],
  [duration, "9999999999999999d"],
  [size, "1,5MB"],
  [rate, "0/s"],
  [rate, "1/0s"],
])("a quantity that is unclear is refused with an example: %#", (schema, text) => {
  expect(schema.safeParse(text).error.issues[0].message).toContain("such as");
});

test("any text is refused or gives a whole amount, and amounts survive being written out", () => {
  const text = fc.string({ unit: fc.constantFrom(..."0123456789. /msdhkbgMB-e"), maxLength: 8 });
  fc.assert(
    fc.property(text, fc.nat(), (given, amount) => {
      const perMs = rate.safeParse(given).data?.perMs;
      for (const value of [duration.safeParse(given).data, size.safeParse(given).data, perMs]) {
        expect(value === undefined || (Number.isSafeInteger(value) && value >= 0)).toBe(true);
      }
      expect(duration.parse(formatDuration(amount))).toBe(amount);
      expect(size.parse(formatSize(amount).replace(" bytes", ""))).toBe(amount);
    }),
    seeded,
  );
});

test("a wildcard matches what the equivalent regular expression does", () => {
  const of = (units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  fc.assert(
    fc.property(of("ab😀*?"), of("ab😀*\n"), (pattern, text) => {
      const expression = new RegExp(`^${pattern.replaceAll("?", ".").replaceAll("*", ".*")}$`, "su");
      expect(matchesWildcard(pattern, text)).toBe(expression.test(text));
    }),
    seeded,
  );
});

test("an execution's id holds its time and shard, sorts by time, and gives each task an id of its own", () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 2 ** 47 }), fc.nat(255), fc.nat(998), (time, shard, position) => {
      const id = createExecutionId(time, shard);
      expect([isExecutionId(id), createdAtOf(id), shardOf(id)]).toEqual([true, time, shard]);
      expect(firstIdAt(time) < id && id < firstIdAt(time + 1)).toBe(true);
      expect(new Set([id, taskIdOf(id, position), taskIdOf(id, position + 1)]).size).toBe(3);
    }),
    seeded,
  );
});
