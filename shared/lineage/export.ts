// Graphs and tables as other tools read them. Users choose the names, so each format must keep them as plain text.
import type { Graph } from "../history/events.ts";

/** A spreadsheet would run a cell that starts like a formula, so it gets the apostrophe that marks text. */
function csvCell(value: string | number): string {
  const text = typeof value === "string" && /^(\s*[=+\-@]|[\t\r])/.test(value) ? `'${value}` : String(value);
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvLine = (cells: (string | number)[]): string => cells.map(csvCell).join(",");

export const captionOf = ({ label, count }: Graph["edges"][number]): string =>
  count > 1 ? `${label} ×${count}` : label;

/** Mermaid reads quoted text as Markdown and HTML, and has only these codes as a way out. */
const mermaidText = (text: string): string =>
  `"${text.replace(/[^\p{L}\p{M}\p{N} .,/×-]/gu, (character) => `#${character.codePointAt(0)};`).trim() || "#32;"}"`;

const dotText = (text: string): string =>
  `"${text
    .replace(/["\\]/g, "\\$&")
    .replaceAll("&", "&amp;")
    .replaceAll("\n", "\\n")
    .replace(/\p{Cc}/gu, "\ufffd")}"`;

const numbered = ({ nodes }: Graph): Map<string, string> => new Map(nodes.map(({ id }, index) => [id, `n${index}`]));

/** Each gives the lines of a file. */
export const GRAPH_FORMATS = {
  mermaid(graph: Graph): string[] {
    const ids = numbered(graph);
    return [
      "flowchart LR",
      ...[...ids].map(([name, id]) => `  ${id}[${mermaidText(name)}]`),
      ...graph.edges.map(
        (edge) => `  ${ids.get(edge.source)} -->|${mermaidText(captionOf(edge))}| ${ids.get(edge.target)}`,
      ),
    ];
  },
  dot(graph: Graph): string[] {
    const ids = numbered(graph);
    return [
      "digraph lineage {",
      "  rankdir=LR;",
      ...[...ids].map(([name, id]) => `  ${id} [label=${dotText(name)}];`),
      ...graph.edges.map(
        (edge) => `  ${ids.get(edge.source)} -> ${ids.get(edge.target)} [label=${dotText(captionOf(edge))}];`,
      ),
      "}",
    ];
  },
  csv: ({ edges }: Graph): string[] => [
    "source,target,label,type,count",
    ...edges.map(({ source, target, label, type, count }) => csvLine([source, target, label, type, count])),
  ],
  ndjson: ({ edges }: Graph): string[] => edges.map((edge) => JSON.stringify(edge)),
};
