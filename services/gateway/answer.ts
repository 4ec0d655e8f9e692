import type { FastifyReply } from "fastify";
import type { Outcome } from "../../shared/model/execution.ts";
import { dataOf, envelopeOf, statusCodeOf } from "../../shared/model/reply.ts";

const JSON_TYPE = "application/json; charset=utf-8";

/** A string or bytes go as they are if logic named their type. */
function rawBodyOf({ tasks }: Outcome): Buffer | undefined {
  const result = tasks.length === 1 ? tasks[0]?.result : undefined;
  if (!result?.json.startsWith('"')) return undefined;
  return Buffer.from(JSON.parse(result.json), result.binary ? "base64" : "utf8");
}

export function sendOutcome(reply: FastifyReply, outcome: Outcome): void {
  const { execution, status, completedAt, tasks } = outcome;
  for (const { result } of tasks) if (result?.headers) reply.headers(result.headers);
  reply.code(statusCodeOf(outcome)).header("x-execution-id", execution.id).header("x-execution-status", status);

  if (completedAt === undefined)
    reply.header("location", `/_executions/${execution.id}`).header("cache-control", "no-store");
  if (completedAt === undefined || execution.plan.encapsulation) reply.type(JSON_TYPE).send(envelopeOf(outcome));
  else if (!reply.hasHeader("content-type")) reply.type(JSON_TYPE).send(dataOf(outcome));
  else reply.send(rawBodyOf(outcome) ?? Buffer.from(dataOf(outcome)));
}
