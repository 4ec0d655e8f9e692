import { SegmentedControl } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { Activity, CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { TriggerStatus } from "../../../../shared/api/triggers.ts";
import type { ExecutionList } from "../../../control/routes/history/executions.ts";
import type { Stats } from "../../../control/routes/history/stats.ts";
import type { Load } from "../../../control/routes/load.ts";
import { LIVE_MS, useAll, useApi, useProjects } from "../api/queries.ts";
import { errorOf, processesOf } from "../executions/execution-table.tsx";
import { isUnhealthy } from "../triggers/health.tsx";
import { links, setParams, useParams } from "../ui/address.ts";
import { ProjectFilter } from "../ui/filters.tsx";
import { count, elapsed, fromNow, percent, plural, rounded } from "../ui/format.ts";
import { Card, Page } from "../ui/page.tsx";
import type { Tone } from "../ui/pill.tsx";
import { Empty, Loaded, Loading, Notice } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { Chart, Legend, type Trace } from "./chart.tsx";
import { FirstRun } from "./first-run.tsx";
import "./overview.css";

type Scope = { project?: string; from: string };

const live = { refetchInterval: LIVE_MS, placeholderData: keepPreviousData };

/** Figures over days cost more to work out, and change less. */
const liveOver = ({ from }: Scope): typeof live => ({
  ...live,
  refetchInterval: /^(\d+m|1h)$/.test(from) ? LIVE_MS : 10 * LIVE_MS,
});

const OUTCOMES: Trace[] = [
  { label: "Not failed", colour: "var(--chart)", heightOf: (point) => point.count - point.failed },
  { label: "Failed", colour: "var(--chart-bad)", heightOf: (point) => point.failed },
];
const LATENCIES: Trace[] = [
  { label: "Median", colour: "var(--chart)", heightOf: (point) => point.p50 },
  { label: "p95", colour: "var(--chart-second)", heightOf: (point) => point.p95 },
];

function Tile({
  label,
  value = "–",
  note,
  tone,
  href,
}: {
  label: string;
  value?: string;
  note?: string;
  tone?: Tone | false;
  href?: string;
}): ReactNode {
  const content = (
    <>
      <span className="caption">{label}</span>
      <b className={tone ? "toned" : ""} data-tone={tone || undefined}>
        {value}
      </b>
      <span className="muted clip">{note}</span>
    </>
  );
  return href ? (
    <Link className="card tile" href={href}>
      {content}
    </Link>
  ) : (
    <div className="card tile">{content}</div>
  );
}

function Tiles({ scope, stats, load }: { scope: Scope; stats?: Stats; load?: Load }): ReactNode {
  const whole = stats && (stats.series[0] ?? { count: 0, failed: 0, failureRate: 0, p50: 0, p95: 0, p99: 0 });
  const minutes = stats ? (Date.parse(stats.to) - Date.parse(stats.from)) / 60_000 : 1;
  const sum = <Each,>(items: Each[], of: (each: Each) => number): string =>
    count(items.reduce((total, each) => total + of(each), 0));
  const oldest = load?.backlogs.map(({ oldestAt }) => oldestAt).sort()[0];
  return (
    <div className="tiles">
      <Tile
        label="Executions"
        value={whole && count(whole.count)}
        note={whole && `${rounded(whole.count / minutes)} a minute`}
        href={links.executions(scope)}
      />
      <Tile
        label="Failed"
        value={whole && count(whole.failed)}
        note={whole && `${percent(whole.failureRate)} of all`}
        tone={!!whole?.failed && "bad"}
        href={links.executions({ ...scope, status: "error" })}
      />
      <Tile
        label="Median latency"
        value={whole?.count ? elapsed(whole.p50) : undefined}
        note={whole?.count ? `p95 ${elapsed(whole.p95)} · p99 ${elapsed(whole.p99)}` : ""}
      />
      <Tile
        label="Backlog"
        value={load && sum(load.backlogs, (each) => each.count)}
        note={load && (oldest ? `Oldest accepted ${fromNow(oldest)}` : "Nothing is waiting")}
        href={links.executions({ project: scope.project, status: "queued" })}
      />
      <Tile
        label="Workers"
        value={load && count(load.workers.length)}
        tone={load?.workers.length === 0 && "bad"}
        note={
          load && `${sum(load.workers, ({ busy }) => busy)} of ${sum(load.workers, ({ slots }) => slots)} slots busy`
        }
      />
    </div>
  );
}

function UnhealthyTriggers({ project }: Scope): ReactNode {
  const unhealthy =
    useAll<TriggerStatus>("/triggers", { project }, { refetchInterval: 2 * LIVE_MS }).data?.filter(isUnhealthy) ?? [];
  const notices = unhealthy.slice(0, 3).map(({ id, name, health, reason, ...each }) => (
    <Notice
      key={id}
      tone={health === "waiting" ? "warn" : "bad"}
      action={
        <Link className="link" href={links.trigger(each.project, name)}>
          Open
        </Link>
      }
    >
      <span className="strong">
        Trigger {each.project} / {name} is {health}.
      </span>{" "}
      {reason}
    </Notice>
  ));
  return (
    <>
      {notices}
      {unhealthy.length > 3 && (
        <Link className="link" href="/triggers">
          {plural(unhealthy.length - 3, "more unhealthy trigger")}
        </Link>
      )}
    </>
  );
}

function Lists(scope: Scope): ReactNode {
  const processes = useApi<Stats>("/stats", { ...scope, by: "process", interval: scope.from }, liveOver(scope));
  const failures = useApi<ExecutionList>("/executions", { ...scope, status: "error", limit: 8 }, liveOver(scope));
  return (
    <div className="columns">
      <Card title="Busiest data processes">
        <Loaded query={processes}>
          {({ series }) => (
            <Table
              rows={series.toSorted((a, b) => b.count - a.count).slice(0, 8)}
              keyOf={({ project, name }) => `${project}/${name}`}
              hrefOf={({ project, name }) => links.process(project, name)}
              empty={<Empty icon={Activity} title="Nothing ran in this period" />}
              columns={[
                [
                  "Data process",
                  ({ project, name }) => (
                    <Link href={links.process(project, name)}>
                      <span className="muted">{project} / </span>
                      <span className="strong">{name}</span>
                    </Link>
                  ),
                ],
                ["Tasks", (row) => count(row.count), "number"],
                [
                  "Failed",
                  ({ failed, failureRate }) => (
                    <span className="toned" data-tone={failed ? "bad" : "plain"}>
                      {percent(failureRate)}
                    </span>
                  ),
                  "number",
                ],
                ["p95", ({ p95 }) => elapsed(p95), "number"],
              ]}
            />
          )}
        </Loaded>
      </Card>
      <Card
        title="Latest failures"
        actions={
          <Link className="link" href={links.executions({ ...scope, status: "error" })}>
            All
          </Link>
        }
      >
        <Loaded query={failures}>
          {({ items }) => (
            <Table
              rows={items}
              keyOf={({ id }) => id}
              hrefOf={({ id }) => links.execution(id)}
              empty={<Empty icon={CircleCheck} title="Nothing failed in this period" />}
              columns={[
                [
                  "Data process",
                  (row) => (
                    <Link className="strong" href={links.execution(row.id)}>
                      {processesOf(row)}
                    </Link>
                  ),
                  "tight",
                ],
                [
                  "Error",
                  (row) => (
                    <span className="muted" title={errorOf(row)}>
                      {errorOf(row)}
                    </span>
                  ),
                  "fill",
                ],
                ["When", ({ createdAt }) => <Time at={createdAt} relative />, "tight"],
              ]}
            />
          )}
        </Loaded>
      </Card>
    </div>
  );
}

function Dashboard(scope: Scope): ReactNode {
  const stats = useApi<Stats>("/stats", { ...scope, by: "all" }, liveOver(scope));
  const load = useApi<Load>("/load", { project: scope.project }, live);
  return (
    <>
      {load.error && <Notice tone="bad">{load.error.message}</Notice>}
      <UnhealthyTriggers {...scope} />
      <Tiles scope={scope} stats={stats.data} load={load.data} />
      <div className="columns">
        <Card title="Executions" actions={<Legend traces={OUTCOMES} />}>
          <Loaded query={stats}>
            {(data) => <Chart stats={data} label="Executions over time" kind="bars" traces={OUTCOMES} format={count} />}
          </Loaded>
        </Card>
        <Card title="Latency" actions={<Legend traces={LATENCIES} />}>
          <Loaded query={stats}>
            {(data) => (
              <Chart stats={data} label="Latency over time" kind="lines" traces={LATENCIES} format={elapsed} />
            )}
          </Loaded>
        </Card>
      </div>
      <Lists {...scope} />
    </>
  );
}

export function Overview(): ReactNode {
  const { project, from = "1h" } = useParams();
  const projects = useProjects();
  const any = useApi<ExecutionList>(
    "/executions",
    { limit: 1 },
    { enabled: !!projects.data?.length, refetchInterval: ({ state }) => !state.data?.total && LIVE_MS },
  );
  const isNew = projects.data?.length === 0 || any.data?.total === 0;
  const periods = (
    <SegmentedControl
      aria-label="Period"
      data={["5m", "15m", "1h", "24h", "7d"]}
      value={from}
      onChange={(value) => setParams({ from: value })}
    />
  );
  return (
    <Page
      title="Overview"
      actions={
        !isNew && (
          <>
            <ProjectFilter />
            {periods}
          </>
        )
      }
    >
      <div className="page-body">
        <Loaded query={projects}>
          {(all) =>
            isNew ? (
              <>
                {all.length > 0 && <UnhealthyTriggers from={from} />}
                <FirstRun projects={all} />
              </>
            ) : any.isPending ? (
              <Loading />
            ) : (
              <Dashboard project={project} from={from} />
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
