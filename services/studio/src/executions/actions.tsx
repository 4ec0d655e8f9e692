import type { UseQueryResult } from "@tanstack/react-query";
import type { ExecutionDetailReply } from "../../../control/routes/history/execution-reply.ts";
import type { BulkCancellation } from "../../../control/routes/work/cancel.ts";
import type { BulkReplay, Replay } from "../../../control/routes/work/replay.ts";
import { api, path, type Query } from "../api/client.ts";
import { notify, notifyError, useApi } from "../api/queries.ts";
import { confirmThen } from "../ui/dialog.tsx";
import { plural } from "../ui/format.ts";

export type Execution = ExecutionDetailReply;
export type Task = Execution["tasks"][number];
export type Verb = "Replay" | "Cancel";

export const isOpen = ({ status }: { status: string }): boolean => status === "queued" || status === "running";

/** It asks again until the execution has ended. */
export const useExecution = (id: string): UseQueryResult<Execution> =>
  useApi<Execution>(
    path`/executions/${id}`,
    {},
    { exact: true, refetchInterval: ({ state }) => (state.data && isOpen(state.data) ? 700 : false) },
  );

export const act = (verb: Verb, id: string): Promise<Replay> =>
  api(path`/executions/${id}/${verb.toLowerCase()}`, { method: "POST" });

const EFFECTS: Record<Verb, string> = {
  Replay:
    "Each runs again with its payload, on the revision that is live now. Of a failed one, only the failed tasks run.",
  Cancel: "Their children are cancelled too. What they have done already is not undone.",
};

function report(verb: Verb, done: number, faults: string[]): void {
  notify(`${verb === "Replay" ? "Replayed" : "Cancelled"} ${plural(done, "execution")}`);
  if (faults.length > 0) notifyError(new Error(`Skipped ${plural(faults.length, "execution")}. ${faults[0]}`));
}

export function actOnChosen(verb: Verb, ids: string[], onDone: () => void): void {
  confirmThen({
    title: `${verb} ${plural(ids.length, "execution")}?`,
    action: `${verb} them`,
    danger: verb === "Cancel",
    children: <p>{EFFECTS[verb]}</p>,
    async onSubmit() {
      const results = await Promise.allSettled(ids.map((id) => act(verb, id)));
      const faults = results.flatMap((each) => (each.status === "rejected" ? [(each.reason as Error).message] : []));
      report(verb, ids.length - faults.length, faults);
      onDone();
    },
  });
}

export function actOnMatching(verb: Verb, projects: string[], filter: Query): void {
  const which = verb === "Cancel" ? "unfinished" : filter.status ? "matching" : "failed";
  confirmThen({
    title: `${verb} all ${which} executions?`,
    action: `${verb} them`,
    danger: verb === "Cancel",
    children: (
      <p>
        This covers every page under these filters, in {projects.join(", ")}. {EFFECTS[verb]}{" "}
        {verb === "Replay" && "Those that a replay has put right are left out."}
      </p>
    ),
    async onSubmit() {
      let done = 0;
      const faults: string[] = [];
      for (const project of projects) {
        for (let cursor: string | null | undefined; cursor !== null; ) {
          const query: Query = { ...filter, project, cursor };
          const page = await api<Partial<BulkReplay & BulkCancellation>>(`/executions/${verb.toLowerCase()}`, {
            method: "POST",
            query,
          });
          done += page.cancelled ?? page.items?.length ?? 0;
          faults.push(...(page.skipped ?? []).map(({ reason }) => reason));
          cursor = page.next ?? null;
        }
      }
      report(verb, done, faults);
    },
  });
}
