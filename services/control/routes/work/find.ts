import type { Outcome } from "../../../../shared/model/execution.ts";
import { Problem } from "../../../../shared/model/problem.ts";
import type { Queue } from "../../../../shared/queue/queue.ts";
import type { Call } from "../../route.ts";

/** The execution that the path names, if the caller may act on it. */
export async function findOutcome(
  queue: Queue,
  { params, allow, note }: Pick<Call<":id">, "params" | "allow" | "note">,
): Promise<Outcome> {
  const outcome = await queue.outcome(params.id.toLowerCase());
  if (!outcome) throw new Problem(404, `There is no execution ${params.id}, or its history has expired.`);
  const { project, revision } = outcome.execution.plan;
  allow(project);
  note({ project, revision });
  return outcome;
}
