// The graph that a URL stands for: its filters or its start node, and the nodes that were expanded.
import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Graph, GraphEdge } from "../../../../shared/history/events.ts";
import { api, type Query } from "../api/client.ts";
import { queryClient, readAll } from "../api/queries.ts";
import { type Params, pick } from "../ui/address.ts";

const EVENT_FILTERS = ["project", "label", "source", "target", "execution", "process", "text", "from"];
export const MOST_NODES = 10_000;
const FIRST_NODES = 300;

export const filterOf = (params: Params): Query => ({
  ...pick(params, EVENT_FILTERS),
  automatic: params.automatic === "true",
});

/** A list of names in one parameter. */
export function namesIn(parameter = "[]"): string[] {
  try {
    return [JSON.parse(parameter)].flat().map(String);
  } catch {
    return [];
  }
}

export const edgeId = ({ source, label, target }: GraphEdge): string => JSON.stringify([source, label, target]);

function queriesOf(params: Params): Query[] {
  const { project, label, node, depth = "3", limit = FIRST_NODES } = params;
  const common = { project, limit, automatic: params.automatic === "true" };
  const first = node ? { ...common, label, node, depth, direction: "both" } : { ...filterOf(params), limit };
  const expansions = ["upstream", "downstream"].flatMap((direction) =>
    namesIn(params[direction]).map((each) => ({ ...common, node: each, direction, depth: 1 })),
  );
  return [first, ...expansions];
}

async function readGraph(queries: Query[]): Promise<Graph> {
  const parts = await Promise.all(
    queries.map((query) =>
      queryClient.fetchQuery({
        queryKey: ["api", "/lineage", query],
        queryFn: () => api<Graph>("/lineage", { query }),
        staleTime: 5_000,
      }),
    ),
  );
  return {
    nodes: [...new Map(parts.flatMap(({ nodes }) => nodes).map((node) => [node.id, node])).values()],
    edges: [...new Map(parts.flatMap(({ edges }) => edges).map((edge) => [edgeId(edge), edge])).values()],
    truncated: parts.some(({ truncated }) => truncated),
  };
}

export function useGraph(params: Params): UseQueryResult<Graph> {
  const queries = queriesOf(params);
  return useQuery({
    queryKey: ["api", "graph", queries],
    queryFn: () => readGraph(queries),
    enabled: params.view === "graph",
    // A new graph would move the nodes away under the pointer.
    refetchOnWindowFocus: false,
    placeholderData: keepPreviousData,
  });
}

export function useGaps({ project, has, lacks, side }: Params): UseQueryResult<string[]> {
  const query = { project, has, lacks, side };
  return useQuery({
    queryKey: ["api", "gaps", query],
    queryFn: async () => (await readAll<{ id: string }>("/lineage/gaps", query, MOST_NODES)).map(({ id }) => id),
    enabled: !!has && !!lacks,
  });
}
