import { Download, FileDown } from "lucide-react";
import type { ReactNode } from "react";
import type { Graph } from "../../../../shared/history/events.ts";
import { csvLine, GRAPH_FORMATS } from "../../../../shared/lineage/export.ts";
import type { ListedEvent } from "../../../control/routes/history/events.ts";
import type { Query } from "../api/client.ts";
import { readAll, useAction } from "../api/queries.ts";
import { CommandMenu, TextButton } from "../ui/buttons.tsx";
import { download } from "../ui/download.ts";
import { count } from "../ui/format.ts";

/** A page holds the whole file in memory. */
const MOST_EVENTS = 100_000;

const GRAPH_FILES = [
  ["csv", "CSV", "csv"],
  ["ndjson", "JSON lines", "ndjson"],
  ["mermaid", "Mermaid", "mmd"],
  ["dot", "Graphviz", "dot"],
] as const;

const csvOf = (events: ListedEvent[]): string[] => [
  // Without the mark, Excel does not read it as UTF-8.
  "\uFEFFtime,project,label,source,target,type,meta,process,execution",
  ...events.map((event) =>
    csvLine([
      event.timestamp,
      event.project,
      event.label.name,
      event.sourceDigitalIdentity,
      event.targetDigitalIdentity,
      event.type,
      event.meta,
      event.dataProcessIdentityContext.name,
      event.executionId,
    ]),
  ),
];

/** Exports the graph if there is one, and else every event under the filter. */
export function ExportMenu({ graph, filter, total }: { graph?: Graph; filter: Query; total: number }): ReactNode {
  const saveEvents = useAction(async (format: string) => {
    if (total > MOST_EVENTS)
      throw new Error(
        `Studio exports up to ${count(MOST_EVENTS)} events, and ${count(total)} match. Narrow the filters, or use \`logicrail events\`.`,
      );
    const events = await readAll<ListedEvent>("/events", filter);
    download(`events.${format}`, format === "csv" ? csvOf(events) : events.map((event) => JSON.stringify(event)));
  });
  const commands = (graph ? GRAPH_FILES : GRAPH_FILES.slice(0, 2)).map(([format, label, extension]) => ({
    label,
    icon: FileDown,
    onClick: () => (graph ? download(`lineage.${extension}`, GRAPH_FORMATS[format](graph)) : saveEvents.mutate(format)),
  }));
  return (
    <CommandMenu label="Export" commands={commands}>
      <TextButton icon={Download} loading={saveEvents.isPending} disabled={(graph?.edges.length ?? total) === 0}>
        Export
      </TextButton>
    </CommandMenu>
  );
}
