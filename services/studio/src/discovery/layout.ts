// Lays a graph out from left to right, the way that data flows. Parts that are not connected are packed in rows.
import { Graph as DagreGraph, layout } from "@dagrejs/dagre";
import type { Graph, GraphEdge } from "../../../../shared/history/events.ts";

export type Positions = Map<string, { x: number; y: number }>;

export const NODE = { width: 150, height: 32 };
const COLUMN = NODE.width + 170;
const ROW = NODE.height + 16;
/** dagre's time grows faster than the graph: past this it takes seconds. */
const FINE_EDGES = 400;

interface Part {
  nodes: string[];
  edges: GraphEdge[];
}

/** Each part's nodes are in breadth-first order, with a rank that grows along edges and falls against them. */
function partsOf({ nodes, edges }: Graph, ranks: Map<string, number>): Part[] {
  const [outgoing, incoming] = [Map.groupBy(edges, ({ source }) => source), Map.groupBy(edges, ({ target }) => target)];
  const parts: Part[] = [];
  for (const { id } of nodes) {
    if (ranks.has(id)) continue;
    const members = [id];
    ranks.set(id, 0);
    const visit = (node: string, rank: number): unknown =>
      ranks.has(node) || (ranks.set(node, rank) && members.push(node));
    for (const node of members) {
      const rank = ranks.get(node) as number;
      for (const { target } of outgoing.get(node) ?? []) visit(target, rank + 1);
      for (const { source } of incoming.get(node) ?? []) visit(source, rank - 1);
    }
    parts.push({ nodes: members, edges: members.flatMap((node) => outgoing.get(node) ?? []) });
  }
  return parts;
}

function fine({ nodes, edges }: Part): Positions {
  // dagre keeps nodes as keys of plain objects, which users' names must not be.
  const numbers = new Map(nodes.map((node, index) => [node, `n${index}`]));
  const graph = new DagreGraph().setGraph({ rankdir: "LR", ranksep: COLUMN - NODE.width, nodesep: ROW - NODE.height });
  for (const number of numbers.values()) graph.setNode(number, { ...NODE });
  for (const { source, target } of edges)
    if (source !== target) graph.setEdge(numbers.get(source) as string, numbers.get(target) as string, {});
  layout(graph);
  return new Map(Array.from(numbers, ([node, number]) => [node, { x: graph.node(number).x, y: graph.node(number).y }]));
}

/** A column for each rank, folded into several if it would be far taller than the whole is wide. */
function quick({ nodes }: Part, ranks: Map<string, number>): Positions {
  const tallest = Math.max(30, Math.ceil(Math.sqrt(nodes.length * 4)));
  const columns = [...Map.groupBy(nodes, (node) => ranks.get(node) as number)].sort(([a], [b]) => a - b);
  const positions: Positions = new Map();
  let left = 0;
  for (const [, members] of columns) {
    const height = Math.min(tallest, members.length);
    for (const [index, node] of members.entries())
      positions.set(node, { x: left + Math.floor(index / height) * COLUMN, y: ((index % height) - height / 2) * ROW });
    left += Math.ceil(members.length / height) * COLUMN;
  }
  return positions;
}

function boxOf(positions: Positions): { left: number; top: number; width: number; height: number } {
  const [xs, ys] = [Array.from(positions.values(), ({ x }) => x), Array.from(positions.values(), ({ y }) => y)];
  const least = (values: number[]): number => values.reduce((a, b) => Math.min(a, b));
  const most = (values: number[]): number => values.reduce((a, b) => Math.max(a, b));
  return {
    left: least(xs),
    top: least(ys),
    width: most(xs) - least(xs) + NODE.width + 70,
    height: most(ys) - least(ys) + ROW + 24,
  };
}

export function layOut(graph: Graph): Positions {
  const ranks = new Map<string, number>();
  const parts = partsOf(graph, ranks)
    .sort((a, b) => b.nodes.length - a.nodes.length)
    .map((part) => {
      const positions = graph.edges.length <= FINE_EDGES ? fine(part) : quick(part, ranks);
      return { positions, ...boxOf(positions) };
    });
  const rowWidth = Math.sqrt(parts.reduce((area, { width, height }) => area + width * height, 0) * 1.4);
  const all: Positions = new Map();
  let [x, y, bottom] = [0, 0, 0];
  for (const { positions, left, top, width, height } of parts) {
    if (x > 0 && x + width > rowWidth) [x, y] = [0, bottom];
    for (const [node, at] of positions) all.set(node, { x: at.x - left + x, y: at.y - top + y });
    x += width;
    bottom = Math.max(bottom, y + height);
  }
  return all;
}
