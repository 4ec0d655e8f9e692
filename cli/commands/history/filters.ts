import type { Command } from "commander";
import type { List } from "../../../shared/api/list.ts";
import type { Request } from "../../api.ts";
import type { ServerOptions } from "../../connect.ts";
import { remark } from "../../output.ts";

export type Query = NonNullable<Request["query"]>;

/** A command's own options are named as the API's parameters are. */
export function queryOf(options: ServerOptions): Query {
  const { json: _json, url: _url, token: _token, server: _server, data: _data, ...query } = options;
  return query;
}

export const withProject = (command: Command): Command => command.option("-p, --project <name>", "only this project");

const withPeriod = (command: Command): Command =>
  command
    .option("--from <time>", "at or after a time, such as 2027-01-31T08:00:00Z, or a while ago, such as 15m")
    .option("--to <time>", "at or before a time");

export const withProcessAndTrigger = (command: Command): Command =>
  withPeriod(withProject(command))
    .option("--process <name>", "only this data process")
    .option("--trigger <name>", "only this trigger");

export const withEventFilters = (command: Command): Command =>
  withPeriod(withProject(command))
    .option("--label <label>", "only this label")
    .option("--source <node>", "only from this node")
    .option("--target <node>", "only to this node")
    .option("--type <type>", "only this type; `automatic` is the edges that the platform adds")
    .option("--execution <id>", "only this execution's")
    .option("--task <id>", "only this task's")
    .option("--process <name>", "only this data process's")
    .option("--text <words>", "words of the meta, in order");

export const withPaging = (command: Command): Command =>
  command.option("-n, --limit <count>", "how many to show (default: 50)").option("--cursor <cursor>", "the next page");

/** Says on stderr when a list is empty or has more pages. */
export function remarkOn({ items, total, next }: List<unknown>, what: string): void {
  if (items.length === 0) remark(`No ${what} found.`);
  if (next) remark(`${items.length} of ${total} ${what}. For the next page add --cursor ${next}`);
}
