// The pane beside the graph. All that a pointer can do in the graph, a keyboard can do here.
import { ArrowLeftToLine, ArrowRight, ArrowRightToLine, Crosshair, X } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { List } from "../../../../shared/api/list.ts";
import type { GraphEdge } from "../../../../shared/history/events.ts";
import type { ListedEvent } from "../../../control/routes/history/events.ts";
import { useApi } from "../api/queries.ts";
import { here, links, pick, setParams, useParams } from "../ui/address.ts";
import { IconButton, TextButton } from "../ui/buttons.tsx";
import { Code } from "../ui/code.tsx";
import { count, indented, plural } from "../ui/format.ts";
import { Facts, Panel } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { ExecutionLink } from "./event-table.tsx";
import { edgeId, filterOf, namesIn } from "./graph-query.ts";

const LISTED = 100;

const close = <IconButton label="Close" icon={X} onClick={() => setParams({ pick: "", edge: "" }, true)} />;

export function EdgeList({ edges }: { edges: GraphEdge[] }): ReactNode {
  return (
    <Panel title={plural(edges.length, "edge")}>
      <div className="choices">
        {edges.slice(0, LISTED).map((edge) => (
          <Link key={edgeId(edge)} href={here({ edge: edgeId(edge), pick: "" })} className="edge">
            <span className="caption clip">
              {edge.label}
              {edge.count > 1 && ` ×${count(edge.count)}`}
            </span>
            <span className="row">
              <span className="clip">{edge.source}</span>
              <ArrowRight className="muted" />
              <span className="clip">{edge.target}</span>
            </span>
          </Link>
        ))}
      </div>
      {edges.length > LISTED && <p className="muted">These are the first {LISTED}. A filter or a node narrows them.</p>}
    </Panel>
  );
}

export function NodePanel({ node, edges }: { node: string; edges: GraphEdge[] }): ReactNode {
  const params = useParams();
  const expand = (direction: string): void =>
    setParams({ [direction]: JSON.stringify([...new Set([...namesIn(params[direction]), node])]) });
  return (
    <>
      <Panel title={node} actions={close}>
        <div className="row wrap">
          <TextButton icon={ArrowLeftToLine} onClick={() => expand("upstream")}>
            Expand upstream
          </TextButton>
          <TextButton icon={ArrowRightToLine} onClick={() => expand("downstream")}>
            Expand downstream
          </TextButton>
          <TextButton
            icon={Crosshair}
            href={links.discovery({ ...pick(params, ["view", "project", "automatic", "has", "lacks", "side"]), node })}
          >
            Trace from here
          </TextButton>
        </div>
      </Panel>
      <EdgeList edges={edges.filter(({ source, target }) => source === node || target === node)} />
    </>
  );
}

export function EdgePanel({ edge: { source, target, label, type } }: { edge: GraphEdge }): ReactNode {
  const params = useParams();
  const own = { project: params.project, source, target, label, automatic: type === "automatic" };
  const filtered = useApi<List<ListedEvent>>("/events", { ...(!params.node && filterOf(params)), ...own, limit: 10 });
  // An edge that an expansion brought in lies outside the filters.
  const all = useApi<List<ListedEvent>>("/events", { ...own, limit: 10 }, { enabled: filtered.data?.total === 0 });
  const nodeLink = (node: string): ReactNode => (
    <Link className="link" href={here({ pick: node, edge: "" })}>
      {node}
    </Link>
  );
  return (
    <>
      <Panel title={label} actions={close}>
        <Facts facts={{ Source: nodeLink(source), Target: nodeLink(target) }} />
      </Panel>
      <Loaded query={filtered.data?.total === 0 ? all : filtered}>
        {({ items, total }) => (
          <>
            {items.map((event, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: an event has no id
              <div key={index} className="panel">
                <Facts
                  facts={{
                    Execution: <ExecutionLink id={event.executionId} />,
                    Process: `${event.project} / ${event.dataProcessIdentityContext.name}`,
                    Logic: event.logicIdentityContext.name,
                    Time: <Time at={event.timestamp} />,
                  }}
                />
                {event.meta && <Code label="Meta" text={indented(event.meta)} />}
              </div>
            ))}
            {total > items.length && (
              <div className="padded">
                <TextButton href={links.discovery(own)}>All {count(total)} events</TextButton>
              </div>
            )}
            {total === 0 && <p className="padded muted">Its executions are no longer in history.</p>}
          </>
        )}
      </Loaded>
    </>
  );
}
