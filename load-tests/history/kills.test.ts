import { expect, test } from "vitest";
import { killMidInsert } from "./kills.ts";

test("history that is killed in the middle of its inserts loses and doubles no row", { timeout: 180_000 }, async () => {
  const { journaled, stored } = await killMidInsert(3);
  expect(Object.values(stored)).toEqual(Array(7).fill(journaled));
});
