import { z } from "zod";
import { EXECUTION_STATUSES } from "../../../../shared/model/execution.ts";
import { name } from "../../../../shared/model/name.ts";
import { Problem } from "../../../../shared/model/problem.ts";
import type { OpenFilter } from "../../../../shared/queue/queue.ts";
import type { ServiceContext } from "../../../../shared/service/service.ts";
import { type Route, route } from "../../route.ts";
import { executionFilters } from "../history/filters.ts";
import { findOutcome } from "./find.ts";

const SETTLE_MS = 5_000;
const PAGE = 5_000;

const cancellation = z.object({ id: z.string(), status: z.enum(EXECUTION_STATUSES) });
export type Cancellation = z.infer<typeof cancellation>;

const bulkCancellation = z.object({ cancelled: z.int() });
export type BulkCancellation = z.infer<typeof bulkCancellation>;

export function cancelRoutes({ queue }: ServiceContext): Route[] {
  async function cancelAll(filter: OpenFilter): Promise<number> {
    let cancelled = 0;
    for (let before: string | undefined, more = true; more; ) {
      const { items } = await queue.list(filter, { limit: PAGE, before });
      cancelled += await queue.cancel(items.map(({ execution }) => execution.id));
      before = items.at(-1)?.execution.id;
      more = items.length === PAGE;
    }
    return cancelled;
  }

  const { process, trigger, parent, key, from, to } = executionFilters;
  return [
    route({
      method: "POST",
      path: "/executions/:id/cancel",
      summary: "Cancel a queued or running execution, and its children",
      access: { role: "developer" },
      audit: "execution.cancel",
      response: cancellation,
      async handle(call): Promise<Cancellation> {
        const { id, plan } = (await findOutcome(queue, call)).execution;
        // A parent that has ended can still have children to stop.
        const cancelled = (await queue.cancel([id])) || (await cancelAll({ projects: [plan.project], parent: id }));
        const status = (await queue.outcome(id, SETTLE_MS))?.status ?? "cancelled";
        if (!cancelled && status !== "cancelled")
          throw new Problem(409, `The execution has ended already, as ${status}.`);
        return { id, status };
      },
    }),
    route({
      method: "POST",
      path: "/executions/cancel",
      summary: "Cancel every unfinished execution of a project that a filter matches",
      access: { role: "developer" },
      audit: "execution.cancel",
      query: z.object({
        project: name,
        process,
        trigger,
        parent,
        key,
        from,
        to,
        status: z.enum(["queued", "running"]).optional(),
      }),
      response: bulkCancellation,
      async handle({ query: { project, ...filter }, projects, note }): Promise<BulkCancellation> {
        const cancelled = await cancelAll({ ...filter, projects: projects(project) });
        note({ project, details: { ...filter, cancelled } });
        return { cancelled };
      },
    }),
  ];
}
