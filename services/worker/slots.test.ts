import { expect, test } from "vitest";
import { createSlots } from "./slots.ts";

const lineOf = (name, more) => ({ name, shard: 0, lane: "background", trigger: { type: "ApiRoute" }, ...more });
const open = () => createSlots({ slots: 400, maxBytes: 1e9, cores: 2, isAlone: () => false, onRoom() {} });

/** Takes batches of one execution from the lines in turn, for as long as there is room. */
function fill(slots, lines, onSeat = () => {}) {
  let count = 0;
  for (; slots.reserve(lines[count % lines.length]); count++)
    slots.seat(lines[count % lines.length], [1]).forEach(onSeat);
  return count;
}

test("a trigger whose tasks hang leaves a quarter of the slots, over however many shards", () => {
  const slots = open();
  const shards = [0, 1, 2, 3].map((shard) => lineOf("hangs", { shard }));
  expect(fill(slots, shards, (seat) => seat.rest())).toBe(300);
  expect(slots.reserve(lineOf("other"))).toBe(true);
});

test("a worker takes many small batches of quick work ahead, and few of slow work", () => {
  expect(fill(open(), [lineOf("quick", { paceMs: 0.5 })])).toBe(64);
  expect(fill(open(), [lineOf("slow", { paceMs: 500 })])).toBe(4);
});
