import { Checkbox, Switch } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { Activity, Ban, RotateCw, Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Redirect, useSearch } from "wouter";
import type { ProcessSummary } from "../../../../shared/api/releases.ts";
import { TASK_STATUSES } from "../../../../shared/model/execution.ts";
import type { ExecutionList } from "../../../control/routes/history/executions.ts";
import { LIVE_MS, useAll, useApi, useProjects } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { links, type Params, pick, setParams, useParams } from "../ui/address.ts";
import { CommandMenu, TextButton } from "../ui/buttons.tsx";
import { ChoiceFilter, LinkedFilter, PeriodFilter, ProjectFilter, TextFilter } from "../ui/filters.tsx";
import { isId, shortId } from "../ui/format.ts";
import { Card, Page } from "../ui/page.tsx";
import { statusOf } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Pager } from "../ui/table.tsx";
import { actOnChosen, actOnMatching, isOpen, type Verb } from "./actions.tsx";
import { ExecutionTable, type Summary } from "./execution-table.tsx";

const FILTERS = ["project", "process", "trigger", "status", "key", "text", "parent", "from", "to"];
const STATUSES = TASK_STATUSES.map((value) => ({ value, label: statusOf(value)[0] }));

function Filters({ project }: Params): ReactNode {
  const processes = useAll<ProcessSummary>("/processes", { project }).data ?? [];
  const unique = (names: string[]): string[] => [...new Set(names)].sort();
  return (
    <search className="toolbar">
      <TextFilter name="text" label="Id, or text in logs and errors" icon={Search} width={230} />
      <ProjectFilter />
      <ChoiceFilter
        name="process"
        label="Data process"
        all="All data processes"
        width={160}
        options={unique(processes.map(({ name }) => name))}
      />
      <ChoiceFilter
        name="trigger"
        label="Trigger"
        all="All triggers"
        options={unique(processes.flatMap(({ triggers }) => triggers.map(({ name }) => name)))}
      />
      <ChoiceFilter name="status" label="Status" all="Any status" width={120} options={STATUSES} />
      <PeriodFilter />
      <TextFilter name="key" label="Key" width={120} />
      <LinkedFilter name="parent" label="Parent" />
      <LinkedFilter name="to" label="Until" />
    </search>
  );
}

function BulkMenu({ filter }: { filter: Params }): ReactNode {
  const can = useCan();
  const all = useProjects().data?.map(({ name }) => name) ?? [];
  const projects = (filter.project ? [filter.project] : all).filter((name) => can("developer", name));
  const { status, text } = filter;
  const onlyOpen = status !== undefined && isOpen({ status });
  if (projects.length === 0) return null;
  return (
    <CommandMenu
      label="Actions for all that match"
      commands={[
        {
          label: status ? "Replay all that match" : "Replay all that failed",
          icon: RotateCw,
          disabled: onlyOpen,
          onClick: () => actOnMatching("Replay", projects, filter),
        },
        {
          label: "Cancel all that are unfinished",
          icon: Ban,
          danger: true,
          disabled: !!text || (!!status && !onlyOpen),
          onClick: () => actOnMatching("Cancel", projects, filter),
        },
      ]}
    />
  );
}

export default function Executions(): ReactNode {
  const params = useParams();
  const search = useSearch();
  const filter = pick(params, FILTERS);
  const can = useCan();
  const [choice, setChoice] = useState({ search, ids: [] as string[] });
  const ids = choice.search === search ? choice.ids : [];
  const choose = (chosen: string[]): void => setChoice({ search, ids: chosen });
  // Rows must not move away while they are being chosen.
  const isLive = !params.paused && ids.length === 0;
  const query = useApi<ExecutionList>(
    "/executions",
    { ...filter, cursor: params.cursor },
    { refetchInterval: isLive && LIVE_MS, refetchOnWindowFocus: isLive, placeholderData: keepPreviousData },
  );
  if (isId(params.text)) return <Redirect to={links.execution(params.text.trim())} replace />;

  const allowed = query.data?.items.filter(({ project }) => can("developer", project)) ?? [];
  const chosen = allowed.filter(({ id }) => ids.includes(id));
  const button = (verb: Verb, rows: Summary[]): ReactNode =>
    rows.length > 0 && (
      <TextButton
        icon={verb === "Replay" ? RotateCw : Ban}
        onClick={() =>
          actOnChosen(
            verb,
            rows.map(({ id }) => id),
            () => choose([]),
          )
        }
      >
        {verb} {rows.length}
      </TextButton>
    );
  const checks: Column<Summary> = [
    <Checkbox
      key="all"
      size="xs"
      aria-label="Choose all on this page"
      checked={chosen.length > 0 && chosen.length === allowed.length}
      onChange={({ target }) => choose(target.checked ? allowed.map(({ id }) => id) : [])}
    />,
    (row) =>
      allowed.includes(row) && (
        <Checkbox
          size="xs"
          aria-label={`Choose ${shortId(row.id)}`}
          checked={ids.includes(row.id)}
          onChange={({ target }) => choose(target.checked ? [...ids, row.id] : ids.filter((id) => id !== row.id))}
        />
      ),
    "tight",
  ];
  const isFiltered = Object.keys(filter).length > 0;
  const empty = (
    <Empty
      icon={Activity}
      title={isFiltered ? "No execution matches" : "Nothing has run yet"}
      action={isFiltered && <TextButton href="/executions">Clear the filters</TextButton>}
    >
      {!isFiltered && "Each call of a route, tick of a schedule or manual run shows here."}
    </Empty>
  );

  return (
    <Page
      title="Executions"
      actions={
        <>
          {button(
            "Replay",
            chosen.filter((row) => !isOpen(row)),
          )}
          {button("Cancel", chosen.filter(isOpen))}
          <Switch
            size="xs"
            label="Live"
            checked={isLive}
            disabled={ids.length > 0}
            onChange={() => setParams({ paused: params.paused ? "" : 1, cursor: params.cursor }, true)}
          />
          <BulkMenu filter={filter} />
        </>
      }
    >
      <Filters project={filter.project} />
      <div className="page-body">
        <Card>
          <Loaded query={query}>
            {(list) => (
              <>
                <ExecutionTable executions={list.items} first={allowed.length > 0 ? [checks] : []} empty={empty} />
                <Pager list={list} noun="execution" />
              </>
            )}
          </Loaded>
        </Card>
      </div>
    </Page>
  );
}
