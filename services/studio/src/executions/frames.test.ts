import { expect, test } from "vitest";
import { framesOf } from "./frames.ts";

test("finds the project's own lines in a trace, also in files with brackets and spaces", () => {
  const stack = [
    "Error: at fake.ts:1:1",
    "    at parse (node_modules/zod/index.js:9:1)",
    "    at Order.check (lib/copy (2).ts:12:5)",
    "    at my logic.ts:3:7",
  ].join("\n");
  expect(framesOf(stack)).toEqual([
    { file: "lib/copy (2).ts", line: 12 },
    { file: "my logic.ts", line: 3 },
  ]);
});
