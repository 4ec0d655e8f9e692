import type { Graph, GraphEdge } from "../../../shared/history/events.ts";
import { captionOf } from "../../../shared/lineage/export.ts";
import { paint, safe } from "../../output.ts";

type End = "source" | "target";

/** The lines under a root. A node is opened once, where it is nearest to the root; elsewhere it is marked. */
function branches(edges: GraphEdge[], root: string, from: End): string[] {
  const to: End = from === "source" ? "target" : "source";
  const leaving = Map.groupBy(edges, (edge) => edge[from]);
  const openedBy = new Map<string, GraphEdge | undefined>([[root, undefined]]);
  for (const node of openedBy.keys()) {
    for (const edge of leaving.get(node) ?? []) if (!openedBy.has(edge[to])) openedBy.set(edge[to], edge);
  }

  const linesOf = (node: string, indent: string): string[] =>
    (leaving.get(node) ?? []).flatMap((edge, index, { length }) => {
      const last = index === length - 1;
      const caption = captionOf(edge);
      const arrow = paint("dim", from === "source" ? `${caption} →` : `← ${caption}`);
      const line = `${indent}${last ? "└─" : "├─"} ${arrow} ${safe(edge[to])}`;
      if (openedBy.get(edge[to]) === edge) return [line, ...linesOf(edge[to], indent + (last ? "   " : "│  "))];
      return leaving.has(edge[to]) ? `${line} ${paint("dim", "(shown elsewhere)")}` : line;
    });
  return linesOf(root, "");
}

/** What leads to a node and what follows from it. */
export function walkTree({ edges }: Graph, node: string, direction = "both"): string {
  const sides = { upstream: "target", downstream: "source" } as const;
  const trees = Object.entries(sides).flatMap(([side, from]) => {
    const lines = direction === "both" || direction === side ? branches(edges, node, from) : [];
    return lines.length === 0 ? [] : [`${paint("bold", node)} ${paint("dim", `(${side})`)}`, ...lines].join("\n");
  });
  return trees.join("\n\n");
}

/** A graph that has no start: each source with its edges. */
export function edgeList({ edges }: Graph): string {
  const bySource = [...Map.groupBy(edges, ({ source }) => source)];
  return bySource.flatMap(([source, own]) => [paint("bold", source), ...branches(own, source, "source")]).join("\n");
}
