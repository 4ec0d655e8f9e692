import type { UseQueryResult } from "@tanstack/react-query";
import { Waypoints } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import { Link } from "wouter";
import type { Graph } from "../../../../shared/history/events.ts";
import { here, setParams, useParams } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { ChoiceFilter } from "../ui/filters.tsx";
import { count, plural } from "../ui/format.ts";
import { Panel } from "../ui/page.tsx";
import { Empty, Loaded, Loading, Notice } from "../ui/states.tsx";
import { edgeId, MOST_NODES, useGaps } from "./graph-query.ts";
import { EdgeList, EdgePanel, NodePanel } from "./inspector.tsx";

const Canvas = lazy(() => import("./canvas.tsx"));

const LISTED_GAPS = 20;
const SIDES = [
  { value: "source", label: "Sources of" },
  { value: "target", label: "Targets of" },
];

function Gaps({ gaps, labels }: { gaps: UseQueryResult<string[]>; labels: string[] }): ReactNode {
  return (
    <Panel title="Highlight gaps">
      <div className="gaps">
        <ChoiceFilter name="side" label="Side" all="Either end of" width="100%" options={SIDES} />
        <ChoiceFilter name="has" label="Has the label" all="Choose a label" width="100%" options={labels} />
        <span className="muted">that have no</span>
        <ChoiceFilter name="lacks" label="Lacks the label" all="Choose a label" width="100%" options={labels} />
      </div>
      {gaps.isEnabled && (
        <Loaded query={gaps}>
          {(nodes) => (
            <div className="row wrap">
              <span className="strong">
                {nodes.length >= MOST_NODES ? `${count(nodes.length)} gaps or more` : plural(nodes.length, "gap")}
              </span>
              {nodes.slice(0, LISTED_GAPS).map((node) => (
                <Link key={node} className="pill" data-tone="warn" href={here({ pick: node, edge: "" })}>
                  <span className="clip">{node}</span>
                </Link>
              ))}
              {nodes.length > LISTED_GAPS && "…"}
            </div>
          )}
        </Loaded>
      )}
    </Panel>
  );
}

export function GraphView({ query, labels }: { query: UseQueryResult<Graph>; labels: string[] }): ReactNode {
  const params = useParams();
  const gaps = useGaps(params);
  const { edges = [], nodes = [], truncated } = query.data ?? {};
  const edge = params.edge ? edges.find((each) => edgeId(each) === params.edge) : undefined;
  const more = Number(params.limit ?? 0) < MOST_NODES && (
    <TextButton
      onClick={() => setParams({ limit: Math.min(MOST_NODES, Math.max(1000, Number(params.limit ?? 0) * 4)) })}
    >
      Show more
    </TextButton>
  );
  return (
    <div className="split">
      <div className="graph">
        {truncated && (
          <div className="banners">
            <Notice tone="info" action={more}>
              This is a part of the graph: {plural(nodes.length, "node")}.
            </Notice>
          </div>
        )}
        <Loaded query={query}>
          {(graph) =>
            graph.edges.length === 0 ? (
              <Empty icon={Waypoints} title="No event matches">
                Events that logic emits are the edges of this graph.
              </Empty>
            ) : (
              <Suspense fallback={<Loading />}>
                <Canvas graph={graph} gaps={gaps.data} node={params.pick ?? params.node} edge={params.edge} />
              </Suspense>
            )
          }
        </Loaded>
      </div>
      <aside aria-label="Inspector">
        {edge ? (
          <EdgePanel edge={edge} />
        ) : params.pick ? (
          <NodePanel node={params.pick} edges={edges} />
        ) : (
          <>
            <Gaps gaps={gaps} labels={labels} />
            <EdgeList edges={edges} />
          </>
        )}
      </aside>
    </div>
  );
}
