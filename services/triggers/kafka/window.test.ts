import { setImmediate as turn } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Window } from "./window.ts";

function open(ordering, partitions = 1) {
  const running = [];
  const handle = (message, _name, ended) =>
    new Promise<void>((resolve) => running.push({ message, finish: () => resolve(ended()) }));
  const work = { nameOf: ({ offset }) => offset, handle, onProgress() {}, onFailure() {} };
  return { running, window: new Window({ start: 0, ordering, partitions, work }) };
}

const messageOf = (key, offset, value = null) => ({ key: key && Buffer.from(key), value, offset: String(offset) });

test("in whatever order messages end, each order runs one at a time and the offset passes only what is done", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom("key", "partition", "none"),
      fc.array(fc.tuple(fc.constantFrom("a", "b", null), fc.nat()), { minLength: 1, maxLength: 20 }),
      async (ordering, drawn) => {
        const { window, running } = open(ordering);
        // Compaction leaves gaps between offsets.
        const left = drawn.map(([key], index) => messageOf(key, index * 2));
        const orderOf = ({ key, offset }) =>
          ({ key: key?.toString() ?? offset, partition: "", none: offset })[ordering];
        const names = left.map(({ offset }) => offset);
        window.take([...left], drawn.length * 2);
        for (const [, choice] of drawn) {
          const firsts = [...Map.groupBy(left, orderOf).values()].map(([first]) => first);
          expect(new Set(running.map(({ message }) => message))).toEqual(new Set(firsts));
          const [{ message, finish }] = running.splice(choice % running.length, 1);
          left.splice(left.indexOf(message), 1);
          finish();
          await turn();
          expect(window.offset).toBe(Number(left[0]?.offset ?? drawn.length * 2));
        }
        expect(window.committed(window.passed)).toEqual(names);
      },
    ),
    { seed: 5, numRuns: 100 },
  );
});

test("T9: a window that holds its share of bytes takes no more until a message ends", async () => {
  const { window, running } = open("none", 64);
  const value = Buffer.alloc(600_000);
  expect(window.take([messageOf(null, 0, value)], 1)).toBeUndefined();
  const room = window.take([messageOf(null, 1, value)], 2).then(() => "room");
  expect(await Promise.race([room, turn("full")])).toBe("full");
  running[1].finish();
  expect(await room).toBe("room");
});
