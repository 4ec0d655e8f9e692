import { useComputedColorScheme } from "@mantine/core";
import cytoscape, { type Core, type ElementDefinition } from "cytoscape";
import { ImageDown, Maximize, ZoomIn, ZoomOut } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Graph } from "../../../../shared/history/events.ts";
import { captionOf } from "../../../../shared/lineage/export.ts";
import { setParams } from "../ui/address.ts";
import { IconButton } from "../ui/buttons.tsx";
import { download } from "../ui/download.ts";
import { plural } from "../ui/format.ts";
import { edgeId } from "./graph-query.ts";
import { EDGE_COLOURS, styleOf } from "./graph-style.ts";
import { layOut } from "./layout.ts";

const LARGE = 400;
const AUTOMATIC_NODE = /^(process|route|schedule|trigger|table|topic|file|http|mail|database):/;

/** Names often differ only at their end. */
function shortened(text: string, most: number): string {
  const letters = [...text];
  return letters.length <= most
    ? text
    : `${letters.slice(0, most / 2 - 1).join("")}…${letters.slice(-most / 2).join("")}`;
}

const nodeId = (node: string): string => `node ${node}`;

function elementsOf(graph: Graph): ElementDefinition[] {
  const positions = layOut(graph);
  const labels = new Map(
    [...new Set(graph.edges.map(({ label }) => label))]
      .sort()
      .map((label, index) => [label, index % EDGE_COLOURS.length]),
  );
  const leftOf = (node: string): number => positions.get(node)?.x ?? 0;
  const nodes = Array.from(positions, ([node, position]) => ({
    data: { id: nodeId(node), caption: shortened(node, 22), choice: { pick: node, edge: "" } },
    classes: AUTOMATIC_NODE.test(node) ? "automatic" : "",
    position,
  }));
  const edges = graph.edges.map((edge) => ({
    data: {
      id: edgeId(edge),
      source: nodeId(edge.source),
      target: nodeId(edge.target),
      caption: shortened(captionOf(edge), 24),
      choice: { pick: "", edge: edgeId(edge) },
    },
    classes: `${edge.type === "automatic" ? "automatic" : `colour-${labels.get(edge.label)}`} ${leftOf(edge.source) < leftOf(edge.target) ? "forward" : ""}`,
  }));
  return [...nodes, ...edges];
}

function showAll(view: Core): void {
  view.fit(undefined, 40);
  if (view.zoom() > 1.15) view.zoom(1.15).center();
}

interface Props {
  graph: Graph;
  gaps: string[] | undefined;
  node?: string;
  edge?: string;
}

export default function Canvas({ graph, gaps, node, edge }: Props): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<Core>();
  const theme = useComputedColorScheme();
  const isLarge = graph.edges.length > LARGE;

  useEffect(() => {
    const made = cytoscape({
      container: element.current,
      elements: elementsOf(graph),
      style: styleOf(isLarge),
      layout: { name: "preset", fit: false },
      maxZoom: 3,
      autounselectify: true,
      boxSelectionEnabled: false,
      // While it is panned or zoomed, a large graph moves as one picture.
      textureOnViewport: isLarge,
    });
    showAll(made);
    made.on("tap", ({ target }) => setParams(target.data("choice") ?? { pick: "", edge: "" }, true));
    setView(made);
    return () => made.destroy();
  }, [graph, isLarge]);

  const painted = useRef(theme);
  useEffect(() => {
    if (painted.current === theme) return;
    // Mantine marks the page with the theme after this effect.
    const frame = requestAnimationFrame(() => {
      painted.current = theme;
      view?.style(styleOf(isLarge));
    });
    return () => cancelAnimationFrame(frame);
  }, [view, theme, isLarge]);

  useEffect(() => {
    if (!view || view.destroyed()) return;
    const wanted = new Set(gaps?.map(nodeId));
    const marked = view
      .nodes()
      .filter((each) => wanted.has(each.id()))
      .addClass("gap");
    return () => void (view.destroyed() || marked.removeClass("gap"));
  }, [view, gaps]);

  useEffect(() => {
    if (!view || view.destroyed()) return;
    const chosen = view.getElementById(edge ?? nodeId(node ?? "")).addClass("chosen");
    return () => void (view.destroyed() || chosen.removeClass("chosen"));
  }, [view, node, edge]);

  const zoom = (factor: number): unknown =>
    view?.zoom({ level: view.zoom() * factor, renderedPosition: { x: view.width() / 2, y: view.height() / 2 } });
  const save = (): unknown =>
    view &&
    download(
      "lineage.png",
      view.png({
        output: "blob",
        full: true,
        maxWidth: 3000,
        maxHeight: 3000,
        bg: getComputedStyle(document.body).backgroundColor,
      }),
    );
  return (
    <>
      <div
        ref={element}
        className="canvas"
        role="img"
        aria-label={`Lineage graph of ${plural(graph.nodes.length, "node")} and ${plural(graph.edges.length, "edge")}`}
      />
      <div className="card canvas-tools">
        <IconButton label="Zoom in" icon={ZoomIn} onClick={() => zoom(1.5)} />
        <IconButton label="Zoom out" icon={ZoomOut} onClick={() => zoom(1 / 1.5)} />
        <IconButton label="Fit" icon={Maximize} onClick={() => view && showAll(view)} />
        <IconButton label="Save as a picture" icon={ImageDown} onClick={save} />
      </div>
    </>
  );
}
