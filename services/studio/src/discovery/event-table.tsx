import type { ReactNode } from "react";
import { Link } from "wouter";
import type { ListedEvent } from "../../../control/routes/history/events.ts";
import { links } from "../ui/address.ts";
import { Code } from "../ui/code.tsx";
import { Dialog, showDialog } from "../ui/dialog.tsx";
import { indented, shortId } from "../ui/format.ts";
import { Pill } from "../ui/pill.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

export const ExecutionLink = ({ id }: { id: string }): ReactNode => (
  <Link className="link mono" href={links.execution(id)}>
    {shortId(id)}
  </Link>
);

function showMeta({ label, meta }: ListedEvent): void {
  showDialog(
    <Dialog title={label.name} width={640}>
      <Code label="Meta" text={indented(meta)} />
    </Dialog>,
  );
}

const nodeLink = (node: string): ReactNode => (
  <Link className="quiet-link" title={node} href={links.discovery({ view: "graph", node })}>
    {node}
  </Link>
);

export function EventTable({ events, empty }: { events: ListedEvent[]; empty: ReactNode }): ReactNode {
  return (
    <Table
      rows={events}
      keyOf={(_, index) => index}
      empty={empty}
      columns={[
        ["Label", ({ label, type }) => <Pill tone={type === "automatic" ? "plain" : "accent"}>{label.name}</Pill>],
        ["Source", (event) => nodeLink(event.sourceDigitalIdentity)],
        ["Target", (event) => nodeLink(event.targetDigitalIdentity)],
        [
          "Meta",
          (event) =>
            event.meta && (
              <button type="button" className="quiet-link mono clip" onClick={() => showMeta(event)}>
                {event.meta.slice(0, 200)}
              </button>
            ),
          "fill",
        ],
        ["Data process", (event) => <span className="muted">{event.dataProcessIdentityContext.name}</span>],
        ["Execution", ({ executionId }) => <ExecutionLink id={executionId} />, "tight"],
        ["Time", ({ timestamp }) => <Time at={timestamp} />, "tight"],
      ]}
    />
  );
}
