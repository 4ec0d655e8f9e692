import { SegmentedControl, Switch } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { Crosshair, Radio } from "lucide-react";
import type { ReactNode } from "react";
import type { List } from "../../../../shared/api/list.ts";
import type { LabelUse, ListedEvent } from "../../../control/routes/history/events.ts";
import { useAll, useApi } from "../api/queries.ts";
import { setParams, useParams } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { ChoiceFilter, LinkedFilter, PeriodFilter, ProjectFilter, TextFilter } from "../ui/filters.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Pager } from "../ui/table.tsx";
import "./discovery.css";
import { EventTable } from "./event-table.tsx";
import { ExportMenu } from "./export-menu.tsx";
import { filterOf, useGraph } from "./graph-query.ts";
import { GraphView } from "./graph-view.tsx";

const VIEWS = [
  { value: "table", label: "Table" },
  { value: "graph", label: "Graph" },
];
const DEPTHS = ["1", "2", "5", "10", "100"].map((value) => ({
  value,
  label: value === "1" ? "1 hop" : `${value} hops`,
}));

function NodeFilter(props: Parameters<typeof TextFilter>[0]): ReactNode {
  const { project, [props.name]: prefix } = useParams();
  const { data } = useApi<{ items: { id: string }[] }>(
    "/lineage/nodes",
    { project, prefix, limit: 10 },
    { enabled: !!prefix, placeholderData: keepPreviousData },
  );
  return <TextFilter {...props} suggestions={prefix ? data?.items.map(({ id }) => id) : []} />;
}

function Filters({ labels }: { labels: string[] }): ReactNode {
  const { view, node } = useParams();
  return (
    <search className="toolbar">
      {view === "graph" && <NodeFilter name="node" label="Trace a node" icon={Crosshair} width={160} />}
      <ProjectFilter />
      <ChoiceFilter name="label" label="Label" all="All labels" options={labels} />
      {view === "graph" && node ? (
        <ChoiceFilter name="depth" label="Depth" all="3 hops" width={100} options={DEPTHS} />
      ) : (
        <>
          <NodeFilter name="source" label="Source" width={120} />
          <NodeFilter name="target" label="Target" width={120} />
          <TextFilter name="execution" label="Execution id" width={150} />
          <TextFilter name="text" label="Words in meta" width={130} />
          <PeriodFilter />
          <LinkedFilter name="process" label="Data process" />
        </>
      )}
    </search>
  );
}

export default function Discovery(): ReactNode {
  const params = useParams();
  const isGraph = params.view === "graph";
  const filter = filterOf(params);
  const uses = useAll<LabelUse>("/events/labels", { project: params.project }).data ?? [];
  const labels = [...new Set(uses.map(({ label }) => label))].sort();
  const graph = useGraph(params);
  const events = useApi<List<ListedEvent>>(
    "/events",
    { ...filter, cursor: params.cursor },
    { enabled: !isGraph, placeholderData: keepPreviousData },
  );
  const isFiltered = Object.keys(filter).length > 1;
  const empty = (
    <Empty
      icon={Radio}
      title={isFiltered ? "No event matches" : "No events yet"}
      action={isFiltered && <TextButton href="/discovery">Clear the filters</TextButton>}
    >
      {!isFiltered &&
        "Logic records what happened with EventAgent.emit. Each event links a source to a target, and together they form the lineage graph."}
    </Empty>
  );
  const actions = (
    <>
      <Switch
        size="xs"
        mr={8}
        label="Reads, writes and triggers"
        checked={params.automatic === "true"}
        onChange={({ target }) => setParams({ automatic: target.checked || "" })}
      />
      <SegmentedControl
        aria-label="View"
        data={VIEWS}
        value={isGraph ? "graph" : "table"}
        onChange={(view) => setParams({ view })}
      />
      <ExportMenu
        graph={isGraph ? graph.data : undefined}
        filter={filter}
        total={isGraph ? 0 : (events.data?.total ?? 0)}
      />
    </>
  );
  return (
    <Page title="Data discovery" actions={actions}>
      <Filters labels={labels} />
      {isGraph ? (
        <GraphView query={graph} labels={labels} />
      ) : (
        <div className="page-body">
          <Card>
            <Loaded query={events}>
              {(list) => (
                <>
                  <EventTable events={list.items} empty={empty} />
                  <Pager list={list} noun="event" />
                </>
              )}
            </Loaded>
          </Card>
        </div>
      )}
    </Page>
  );
}
