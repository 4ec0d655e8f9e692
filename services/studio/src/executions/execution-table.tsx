import type { ReactNode } from "react";
import { Link } from "wouter";
import type { ExecutionSummaryReply } from "../../../control/routes/history/execution-reply.ts";
import { links } from "../ui/address.ts";
import { elapsed, shortId } from "../ui/format.ts";
import { STARTS } from "../ui/kinds.ts";
import { Named } from "../ui/named.tsx";
import { Pill, Status } from "../ui/pill.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

export type Summary = ExecutionSummaryReply;

export const processesOf = ({ tasks }: { tasks: { process: string }[] }): string =>
  tasks.map(({ process }) => process).join(", ");

export const errorOf = ({ tasks }: Summary): string => tasks.find(({ error }) => error)?.error ?? "";

const COLUMNS: Column<Summary>[] = [
  ["Status", ({ status }) => <Status status={status} />, "tight"],
  [
    "Id",
    ({ id }) => (
      <Link className="mono link" href={links.execution(id)}>
        {shortId(id)}
      </Link>
    ),
    "tight",
  ],
  [
    "Data process",
    (row) => (
      <>
        <span className="muted">{row.project} / </span>
        <span className="strong">{processesOf(row)}</span>
      </>
    ),
  ],
  [
    "Trigger",
    ({ trigger: { type, name }, replayOf }) => (
      <span className="row">
        <Named kind={STARTS[type]} name={type === "Manual" || type === "Invoke" ? STARTS[type].label : name} />
        {replayOf && <Pill>Replay</Pill>}
      </span>
    ),
  ],
  [
    "Error or key",
    (row) => (
      <span className="muted" title={errorOf(row)}>
        {errorOf(row) || row.key}
      </span>
    ),
    "fill",
  ],
  ["Duration", ({ durationMs }) => (durationMs === null ? "–" : elapsed(durationMs)), "number"],
  ["Started", ({ createdAt }) => <Time at={createdAt} />, "number"],
];

export function ExecutionTable({
  executions,
  first = [],
  empty,
}: {
  executions: Summary[];
  first?: Column<Summary>[];
  empty?: ReactNode;
}): ReactNode {
  return (
    <Table
      rows={executions}
      keyOf={({ id }) => id}
      hrefOf={({ id }) => links.execution(id)}
      columns={[...first, ...COLUMNS]}
      empty={empty}
    />
  );
}

/** For a narrow pane. */
export function RecentExecutions({ executions }: { executions: Summary[] }): ReactNode {
  if (executions.length === 0) return <p className="muted">None yet.</p>;
  return (
    <div className="choices">
      {executions.map(({ id, status, durationMs, createdAt }) => (
        <Link key={id} href={links.execution(id)}>
          <span className="mono">{shortId(id)}</span>
          <Status status={status} />
          <span className="end">{durationMs !== null && elapsed(durationMs)}</span>
          <Time at={createdAt} relative />
        </Link>
      ))}
    </div>
  );
}
