import type { StylesheetJson } from "cytoscape";
import { NODE } from "./layout.ts";

/** Labels take these in turn. */
export const EDGE_COLOURS = ["accent", "good", "info", "warn", "bad"];

/** A canvas cannot read CSS variables, so this must run again when the theme changes. */
export function styleOf(isLarge: boolean): StylesheetJson {
  const page = getComputedStyle(document.documentElement);
  const colour = (name: string): string => page.getPropertyValue(`--${name}`).trim();
  const text = { "font-family": "Inter Variable, sans-serif", "min-zoomed-font-size": isLarge ? 10 : 4 };
  return [
    { selector: "core", style: { "active-bg-opacity": 0 } as object },
    {
      selector: "node",
      style: {
        ...NODE,
        ...text,
        shape: isLarge ? "rectangle" : "round-rectangle",
        label: "data(caption)",
        color: colour("text"),
        "font-size": 12.5,
        "text-valign": "center",
        "background-color": colour("surface"),
        "border-width": 1.2,
        "border-color": colour("strong-line"),
        "overlay-opacity": 0,
      },
    },
    { selector: "node.automatic", style: { "background-color": colour("raised"), "border-style": "dashed" } },
    {
      selector: "edge",
      style: {
        ...text,
        width: 1.4,
        label: "data(caption)",
        color: colour("muted"),
        "font-size": 11,
        "text-rotation": "autorotate",
        "text-background-color": colour("canvas"),
        "text-background-opacity": 1,
        "text-background-padding": "2px",
        "text-events": "yes",
        "curve-style": isLarge ? "straight" : "bezier",
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.9,
        "line-opacity": 0.7,
        "overlay-opacity": 0,
      },
    },
    ...EDGE_COLOURS.map((name, index) => ({
      selector: `edge.colour-${index}`,
      style: { color: colour(name), "line-color": colour(name), "target-arrow-color": colour(name) },
    })),
    { selector: "edge.forward", style: { "source-endpoint": "50% 0%", "target-endpoint": "-50% 0%" } },
    { selector: "edge:loop", style: { "curve-style": "bezier" } },
    {
      selector: "edge.automatic",
      style: { "line-color": colour("strong-line"), "target-arrow-color": colour("strong-line") },
    },
    {
      selector: "node.gap",
      style: {
        "border-width": 2,
        "border-color": colour("chart-second"),
        "background-color": colour("chart-second"),
        "background-opacity": 0.25,
      },
    },
    { selector: "node.chosen", style: { "border-width": 2.5, "border-color": colour("accent") } },
    {
      selector: "edge.chosen",
      style: { width: 3.5, "line-opacity": 1, "font-weight": "bold" },
    },
  ];
}
