import { type Command, Option } from "commander";
import type { List } from "../../../shared/api/list.ts";
import type { Graph } from "../../../shared/history/events.ts";
import { GRAPH_FORMATS } from "../../../shared/lineage/export.ts";
import { connect, type ServerOptions } from "../../connect.ts";
import { examples } from "../../example.ts";
import { print, remark, safe } from "../../output.ts";
import { writeLines } from "./events.ts";
import { queryOf, remarkOn, withEventFilters, withPaging, withProject } from "./filters.ts";
import { edgeList, walkTree } from "./tree.ts";

type Nodes = List<{ id: string }>;

interface ShowOptions extends ServerOptions {
  direction?: string;
  format?: keyof typeof GRAPH_FORMATS;
}

const nodesText = ({ items }: Nodes): string => items.map(({ id }) => safe(id)).join("\n");

async function show(node: string | undefined, { format, ...options }: ShowOptions): Promise<void> {
  const graph = await connect(options).get<Graph>("/lineage", { query: { node, ...queryOf(options) } });
  if (format) await writeLines(GRAPH_FORMATS[format](graph));
  else print(options, graph, () => (node === undefined ? edgeList(graph) : walkTree(graph, node, options.direction)));
  if (graph.truncated) remark(`Cut short at ${graph.nodes.length} nodes. Raise --limit, or add a filter.`);
  if (graph.edges.length === 0) remark("No edges found. `logicrail lineage nodes PREFIX` lists the names of nodes.");
}

export function defineLineage(command: Command): void {
  withEventFilters(command.command("show", { isDefault: true }))
    .description("Walk the graph from a node, or show the graph of the events that a filter finds")
    .argument("[node]", "where the walk starts")
    .option("--direction <way>", "downstream, upstream or both (the default)")
    .option("--depth <hops>", "how far to walk (default: 5)")
    .option("-n, --limit <nodes>", "the most nodes to show (default: 1000)")
    .option("--no-automatic", "leave out the edges that the platform adds")
    .addOption(new Option("--format <format>", "export instead of printing a tree").choices(Object.keys(GRAPH_FORMATS)))
    .addHelpText("after", examples("lineage Ada --direction upstream", "lineage --project shop --format mermaid"))
    .action(show);

  withPaging(withProject(command.command("gaps")))
    .description("List the nodes that are on an event of one label and on none of another")
    .requiredOption("--has <label>", "the label that they are on")
    .requiredOption("--lacks <label>", "the label that they are not on")
    .option("--side <end>", "count only the source or the target of the first label")
    .addHelpText("after", examples("lineage gaps --has Ordered --side target --lacks Prepares"))
    .action(async (options: ServerOptions) => {
      const gaps = await connect(options).get<Nodes>("/lineage/gaps", { query: queryOf(options) });
      print(options, gaps, () => nodesText(gaps));
      if (!options.json) remarkOn(gaps, "gaps");
    });

  withProject(command.command("nodes"))
    .description("List the nodes whose names begin with a prefix")
    .argument("[prefix]")
    .option("-n, --limit <count>", "how many to show (default: 50)")
    .addHelpText("after", examples("lineage nodes table:"))
    .action(async (prefix: string | undefined, options: ServerOptions) => {
      const nodes = await connect(options).get<Nodes>("/lineage/nodes", { query: { prefix, ...queryOf(options) } });
      print(options, nodes, () => nodesText(nodes));
    });
}
