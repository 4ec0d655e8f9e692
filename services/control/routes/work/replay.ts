import { z } from "zod";
import type { FinishedExecution } from "../../../../shared/journal/record.ts";
import type { Plan } from "../../../../shared/model/execution.ts";
import { name } from "../../../../shared/model/name.ts";
import { Problem } from "../../../../shared/model/problem.ts";
import { replayPlanOf } from "../../../../shared/queue/plan.ts";
import type { Submission } from "../../../../shared/queue/queue.ts";
import type { ServiceContext } from "../../../../shared/service/service.ts";
import { type Route, route } from "../../route.ts";
import { executionFilters } from "../history/filters.ts";
import { findOutcome } from "./find.ts";

/** Each holds a payload in memory. */
const AT_ONCE = 25;
const CLAIM_MS = 24 * 3_600_000;

const replay = z.object({ id: z.string(), replayOf: z.string() });
export type Replay = z.infer<typeof replay>;

const bulkReplay = z.object({
  items: z.array(replay),
  skipped: z.array(z.object({ id: z.string(), reason: z.string() })),
  next: z.string().nullable().describe("Send this as `cursor` to go on"),
});
export type BulkReplay = z.infer<typeof bulkReplay>;

export function replayRoutes({ catalog, history, queue }: ServiceContext): Route[] {
  async function submissionFor(id: string, plans = new Map<string, Plan>()): Promise<Submission> {
    const finished: FinishedExecution | undefined = await history.execution(id);
    if (!finished) throw new Problem(404, `History no longer has the execution ${id}.`);
    const { plan: original, key, caller, source } = finished.execution;
    const release = catalog.releases().get(original.project);
    if (!release) throw new Problem(404, `The project "${original.project}" is not deployed.`);
    const fresh = replayPlanOf(release, finished);
    // Equal plans must be one object for their executions to travel together.
    const text = JSON.stringify(fresh);
    const plan = plans.get(text) ?? fresh;
    plans.set(text, plan);
    return { plan, payload: finished.payload, key, caller, source, replayOf: id };
  }

  /** Starts nothing while an earlier bulk replay of the same execution is still under way. */
  async function replayOnce(replayOf: string, plans: Map<string, Plan>): Promise<Replay> {
    const submission = await submissionFor(replayOf, plans);
    for (let after = replayOf; ; ) {
      const { id, duplicate } = await queue.submit({
        ...submission,
        dedupe: { key: `replay ${after} ${replayOf}`, ttlMs: CLAIM_MS },
      });
      if (!duplicate) return { id, replayOf };
      if (await queue.read(id)) throw new Problem(409, `Its replay ${id} has not ended.`);
      after = id;
    }
  }

  return [
    route({
      method: "POST",
      path: "/executions/:id/replay",
      summary: "Run an execution's payload again on today's revision; of a failed one, only the failed tasks",
      access: { role: "developer" },
      audit: "execution.replay",
      response: replay,
      async handle(call): Promise<Replay> {
        const { execution, completedAt, status } = await findOutcome(queue, call);
        if (!completedAt)
          throw new Problem(409, `The execution is still ${status}. Wait for its end, or cancel it first.`);
        const submission = await submissionFor(execution.id);
        const { id } = await queue.submit(submission);
        call.note({ revision: submission.plan.revision, details: { executionId: id } });
        call.reply.code(202);
        return { id, replayOf: execution.id };
      },
    }),
    route({
      method: "POST",
      path: "/executions/replay",
      summary: "Replay a page of the executions that a filter matches, except those that a replay has put right",
      access: { role: "developer" },
      audit: "execution.replay",
      query: z.object({
        ...executionFilters,
        project: name,
        status: executionFilters.status.unwrap().default("error"),
        limit: z.coerce.number().int().min(1).max(1000).default(1000),
        cursor: z.string().optional(),
      }),
      response: bulkReplay,
      async handle({ query: { project, limit, cursor, ...filter }, projects, note }): Promise<BulkReplay> {
        const page = await history.executionIds(
          { ...filter, projects: projects(project) },
          { limit, cursor, unresolved: true },
        );
        const done: BulkReplay = { items: [], skipped: [], next: page.next };
        const plans = new Map<string, Plan>();
        for (let from = 0; from < page.items.length; from += AT_ONCE) {
          const replays = page.items.slice(from, from + AT_ONCE).map(async (id) => {
            try {
              done.items.push(await replayOnce(id, plans));
            } catch (error) {
              if (!(error instanceof Problem)) throw error;
              done.skipped.push({ id, reason: error.message });
            }
          });
          await Promise.all(replays);
        }
        note({ project, details: { ...filter, replayed: done.items.length } });
        return done;
      },
    }),
  ];
}
