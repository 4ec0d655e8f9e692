import type { FastifyReply, FastifyRequest } from "fastify";
import type { RouteKey } from "../../shared/catalog/catalog.ts";
import type { Execution } from "../../shared/model/execution.ts";
import { Problem } from "../../shared/model/problem.ts";
import { duration } from "../../shared/model/units.ts";
import type { ServiceContext } from "../../shared/service/service.ts";
import { sendOutcome } from "./answer.ts";
import { allowOrigin, answerPreflight, preflightMethod } from "./cors.ts";
import { keyNeeded, requireKey, takeKey } from "./keys.ts";
import type { Waiting } from "./waiting.ts";

const LONGEST_WAIT_MS = 3_600_000;

const notFound = (): Problem => new Problem(404, "There is no execution with this id, or its history has expired.");

function waitOf(query: string): number {
  const given = new URLSearchParams(query).get("wait");
  if (!given) return 0;
  const { data, error } = duration.safeParse(given);
  if (error) throw new Problem(400, `wait: ${error.issues[0]?.message}`);
  return Math.min(data, LONGEST_WAIT_MS);
}

function checkAccess({ caller, plan }: Execution, key: RouteKey | undefined): void {
  // Ids of executions that no route started are in events that other projects may see, so there an id is not enough.
  if (caller === undefined && plan.trigger.type === "ApiRoute") return;
  if (!key) throw keyNeeded();
  if (caller !== undefined && caller !== key.id) throw notFound();
  requireKey(key, plan);
}

type HandlePoll = (request: FastifyRequest, reply: FastifyReply, id: string, query: string) => Promise<void>;

/** `GET /_executions/ID`. */
export function createPollHandler({ catalog, queue }: ServiceContext, waiting: Waiting): HandlePoll {
  function originsOf({ plan }: Execution): string[] | undefined {
    const trigger = catalog
      .releases()
      .get(plan.project)
      ?.triggers.find(({ id }) => id === plan.trigger.id);
    return trigger?.type === "http" ? trigger.cors : undefined;
  }

  return async (request, reply, id, query) => {
    const isPreflight = preflightMethod(request) !== undefined;
    if (request.method !== "GET" && request.method !== "HEAD" && !isPreflight) {
      reply.header("allow", "GET, HEAD");
      throw new Problem(405, "An execution is read with GET.");
    }
    const waitMs = waitOf(query);
    const outcome = await queue.outcome(id.toLowerCase());
    if (!outcome) throw notFound();

    const origins = request.headers.origin ? originsOf(outcome.execution) : undefined;
    if (isPreflight) return answerPreflight(request, reply, origins ?? []);
    if (origins) allowOrigin(request, reply, origins);
    checkAccess(outcome.execution, takeKey(request.headers, catalog));
    sendOutcome(reply, await waiting.wait(outcome, waitMs, request.raw.socket, "poll"));
  };
}
