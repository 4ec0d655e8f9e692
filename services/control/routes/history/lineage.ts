import { z } from "zod";
import { listOf, paging } from "../../../../shared/api/list.ts";
import type { Graph } from "../../../../shared/history/events.ts";
import { Problem } from "../../../../shared/model/problem.ts";
import type { ServiceContext } from "../../../../shared/service/service.ts";
import { type Route, route } from "../../route.ts";
import { eventFilterOf, eventFilters, project } from "./filters.ts";

const node = z.object({ id: z.string() });

const graph: z.ZodType<Graph> = z.object({
  nodes: z.array(node),
  edges: z.array(
    z.object({ source: z.string(), target: z.string(), label: z.string(), type: z.string(), count: z.int() }),
  ),
  truncated: z.boolean().describe("There is more than `limit` allowed"),
});

const WALK_FILTERS = ["project", "label", "type", "automatic"];

export function lineageRoutes({ history }: ServiceContext): Route[] {
  return [
    route({
      method: "GET",
      path: "/lineage",
      summary: "Walk the graph from a node, or give the graph of the events that a filter finds",
      access: { role: "viewer" },
      query: eventFilters.extend({
        node: z.string().optional().describe("Where a walk starts"),
        direction: z.enum(["downstream", "upstream", "both"]).default("both"),
        depth: z.coerce.number().int().min(1).max(100).default(5).describe("Hops"),
        limit: z.coerce.number().int().min(2).max(10_000).default(1000).describe("Nodes; five times as many edges"),
      }),
      response: graph,
      handle({ query: { node, direction, depth, limit, ...query }, projects }) {
        const filter = eventFilterOf({ automatic: true, ...query }, projects(query.project));
        if (node === undefined) return history.graph(filter, limit);
        const stray = Object.keys(query).find((parameter) => !WALK_FILTERS.includes(parameter));
        if (stray) throw new Problem(400, `A walk from a node takes no ${stray}; it takes ${WALK_FILTERS.join(", ")}`);
        return history.walk({ ...filter, node, direction, depth, limit });
      },
    }),
    route({
      method: "GET",
      path: "/lineage/gaps",
      summary: "Find the nodes that are on an event of one label and on none of another",
      access: { role: "viewer" },
      query: z.object({
        project,
        has: z.string("expected a label"),
        lacks: z.string("expected a label"),
        side: z.enum(["source", "target"]).optional().describe("Only this end of the `has` events"),
        ...paging,
      }),
      response: listOf(node),
      handle: ({ query: { project, limit, cursor, ...search }, projects }) =>
        history.gaps({ ...search, projects: projects(project) }, { limit, cursor }),
    }),
    route({
      method: "GET",
      path: "/lineage/nodes",
      summary: "Complete a node's name",
      access: { role: "viewer" },
      query: z.object({ project, prefix: z.string().default(""), limit: paging.limit }),
      response: z.object({ items: z.array(node) }),
      async handle({ query: { project, ...search }, projects }) {
        const names = await history.nodes({ ...search, projects: projects(project) });
        return { items: names.map((id) => ({ id })) };
      },
    }),
  ];
}
