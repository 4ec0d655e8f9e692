import type { Command } from "commander";
import type { BulkCancellation, Cancellation } from "../../../services/control/routes/work/cancel.ts";
import type { BulkReplay, Replay } from "../../../services/control/routes/work/replay.ts";
import { type Api, path } from "../../api.ts";
import { connect, type ServerOptions } from "../../connect.ts";
import { examples } from "../../example.ts";
import { EXIT, usageProblem } from "../../exit.ts";
import { print, remark, withProgress } from "../../output.ts";
import { type Query, queryOf, withProcessAndTrigger } from "../history/filters.ts";
import { showToEnd } from "./run.ts";

const withFilters = (command: Command): Command =>
  withProcessAndTrigger(command.argument("[id]", "one execution; without it, all that the filters match"))
    .option("--parent <id>", "only this execution's children")
    .option("--key <key>", "only this Kafka key, file path or idempotency key");

function checkChoice(id: string | undefined, filter: Query): void {
  if (id === undefined && filter.project === undefined)
    throw usageProblem("Name an execution, or give --project and other filters");
  if (id !== undefined && Object.keys(filter).length > 0)
    throw usageProblem("Name an execution or give filters, not both");
}

async function replayAll(api: Api, filter: Query, update: (label: string) => void): Promise<Omit<BulkReplay, "next">> {
  const all: Omit<BulkReplay, "next"> = { items: [], skipped: [] };
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: BulkReplay = await api.post("/executions/replay", { query: { ...filter, cursor } });
    all.items.push(...page.items);
    all.skipped.push(...page.skipped);
    update(`Replayed ${all.items.length}`);
    cursor = page.next;
  }
  return all;
}

export function defineExecutionActions(executions: Command): void {
  withFilters(executions.command("cancel").description("Cancel queued or running executions, and their children"))
    .option("--status <status>", "only those that are queued, or running")
    .addHelpText(
      "after",
      examples("executions cancel EXECUTION_ID", "executions cancel --project shop --trigger orders"),
    )
    .action(async (id: string | undefined, options: ServerOptions) => {
      const query = queryOf(options);
      checkChoice(id, query);
      const api = connect(options);
      if (id !== undefined) {
        const reply = await api.post<Cancellation>(path`/executions/${id}/cancel`);
        return print(options, reply, () => `Execution ${reply.id}: ${reply.status}`);
      }
      const reply = await withProgress("Cancelling", () => api.post<BulkCancellation>("/executions/cancel", { query }));
      print(options, reply, () => `Cancelled ${reply.cancelled}`);
    });

  withFilters(executions.command("replay").description("Run executions' payloads again, on today's revision"))
    .option("--status <status>", "only those that ended so (default: error)")
    .option("--text <text>", "only those with this in a log line or an error")
    .option("--wait", "wait for the one replay to end, and print its result")
    .addHelpText(
      "after",
      examples("executions replay EXECUTION_ID --wait", "executions replay --project shop --from 2h"),
    )
    .action(async (id: string | undefined, { wait, ...options }: ServerOptions & { wait?: boolean }) => {
      const query = queryOf(options);
      checkChoice(id, query);
      if (wait && id === undefined) throw usageProblem("--wait goes with one execution");
      const api = connect(options);
      if (id !== undefined) {
        const reply = await api.post<Replay>(path`/executions/${id}/replay`);
        return wait ? showToEnd(api, options, reply.id) : print(options, reply, () => reply.id);
      }
      const all = await withProgress("Replaying", (update) => replayAll(api, query, update));
      print(options, all, () => `Replayed ${all.items.length}`);
      for (const skipped of options.json ? [] : all.skipped) remark(`Skipped ${skipped.id}: ${skipped.reason}`);
      if (all.skipped.length > 0) process.exitCode = EXIT.failed;
    });
}
