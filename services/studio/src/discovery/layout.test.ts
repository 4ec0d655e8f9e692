import * as fc from "fast-check";
import { expect, test } from "vitest";
import { layOut, NODE } from "./layout.ts";

function graphOf(pairs) {
  const edges = pairs.map(([source, target]) => ({
    source: String(source),
    target: String(target),
    label: "x",
    type: "default",
    count: 1,
  }));
  return { edges, nodes: [...new Set(pairs.flat().map(String))].map((id) => ({ id })), truncated: false };
}

test("data flows from left to right, whatever the nodes are called", () => {
  const at = layOut(
    graphOf([
      ["constructor", "__proto__"],
      ["__proto__", "toString"],
    ]),
  );
  expect(at.get("constructor").x).toBeLessThan(at.get("__proto__").x);
  expect(at.get("__proto__").x).toBeLessThan(at.get("toString").x);
});

test.each([
  [1, 25],
  [450, 600],
])("no two nodes overlap in a graph of %i to %i edges", (minLength, maxLength) => {
  const node = fc.nat(maxLength);
  fc.assert(
    fc.property(fc.array(fc.tuple(node, node), { minLength, maxLength }), (pairs) => {
      const graph = graphOf(pairs);
      const places = [...layOut(graph).values()];
      expect(places.filter(({ x, y }) => Number.isFinite(x + y))).toHaveLength(graph.nodes.length);
      const overlap = (a, b) => a !== b && Math.abs(a.x - b.x) < NODE.width && Math.abs(a.y - b.y) < NODE.height;
      expect(places.find((a) => places.some((b) => overlap(a, b)))).toBeUndefined();
    }),
    { seed: 1, numRuns: 15 },
  );
});
