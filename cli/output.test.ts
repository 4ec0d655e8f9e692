import { stripVTControlCharacters } from "node:util";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { json, safe, safeLines, table } from "./output.ts";

const hostile = fc.string({
  unit: fc.oneof(
    fc.constantFrom("\x1b", "\x9b", "\x7f", "\r", "\n", "\u202e", "\\", '"'),
    fc.string({ unit: "binary", maxLength: 1 }),
  ),
});

test("no control character reaches the terminal, and JSON still means the same", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      expect(safe(text)).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(safeLines(text).replace(/[\n\t]/g, "") + json({ text }, 0)).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(JSON.parse(json({ [text]: text }))).toEqual({ [text]: text });
    }),
    { seed: 7 },
  );
});

test("a table keeps a row on its line, and aligns wide letters", () => {
  const text = table(
    [
      ["注文", "a\nb"],
      ["x", "\x1b[2J"],
    ],
    { name: ([name]) => name, note: ([, note]) => note },
  );
  expect(stripVTControlCharacters(text).split("\n")).toEqual(["NAME  NOTE", "注文  a\\nb", "x     \\u001b[2J"]);
});
