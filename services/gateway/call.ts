import type { FastifyReply, FastifyRequest } from "fastify";
import type { Outcome } from "../../shared/model/execution.ts";
import { createdAtOf } from "../../shared/model/ids.ts";
import { createPayload } from "../../shared/model/payload.ts";
import { Problem } from "../../shared/model/problem.ts";
import { formatDuration } from "../../shared/model/units.ts";
import { HEAD_START_MS } from "../../shared/queue/head-start.ts";
import type { Receipt } from "../../shared/queue/queue.ts";
import { createRateLimiter } from "../../shared/rate-limit/limiter.ts";
import { triggerKey } from "../../shared/redis/keys.ts";
import { openSecrets } from "../../shared/secrets/secrets.ts";
import type { ServiceContext } from "../../shared/service/service.ts";
import { sendOutcome } from "./answer.ts";
import { createBodies } from "./body.ts";
import { allowOrigin } from "./cors.ts";
import { idempotencyOf } from "./idempotency.ts";
import { requireKey, takeKey } from "./keys.ts";
import type { Match, Route } from "./router.ts";
import { requireSignature } from "./signature.ts";
import type { Waiting } from "./waiting.ts";

export interface Target {
  path: string;
  query: string;
}

type HandleCall = (request: FastifyRequest, reply: FastifyReply, match: Match, target: Target) => Promise<void>;

/** A call to a route: who sent it, its body, `submit`, and the answer. */
export function createCallHandler(context: ServiceContext, waiting: Waiting): HandleCall {
  const { settings, catalog, queue, redis } = context;
  const bodies = createBodies(settings);
  const secrets = openSecrets(context);
  const limiter = createRateLimiter(redis);

  function refuse(problem: Problem): never {
    if (problem.extra.limit) queue.countRefusal(problem);
    throw problem;
  }

  async function limitRate({ id, rateLimit }: Route["trigger"]): Promise<void> {
    if (!rateLimit) return;
    const { granted, waitMs } = await limiter.take(triggerKey(id, "rate"), rateLimit);
    if (granted) return;
    const message = `This route takes ${rateLimit.count} calls in ${formatDuration(rateLimit.perMs)} (rateLimit).`;
    refuse(new Problem(429, message, { retryAfter: Math.max(Math.ceil(waitMs / 1000), 1), limit: "rateLimit" }));
  }

  async function accept(request: FastifyRequest, { route, params }: Match, { path, query }: Target): Promise<Receipt> {
    const { trigger, plan } = route;
    const { raw } = request;
    const { headers } = raw;
    const key = takeKey(headers, catalog);
    const caller = trigger.auth === "key" ? requireKey(key, plan) : undefined;
    if (catalog.isPaused(trigger.id))
      refuse(new Problem(503, "This route is paused.", { retryAfter: 30, limit: "paused" }));

    const share = { bytes: 0 };
    try {
      const body = await bodies.read(raw, share).catch(refuse);
      if (typeof trigger.auth === "object")
        requireSignature(secrets.fill(plan.project, trigger.auth).hmac, headers, body);
      // After authentication, so that strangers cannot use up the rate.
      if (trigger.rateLimit) await limitRate(trigger);
      const [host, scheme, method, version] = [headers.host ?? "", "http", request.method, `HTTP/${raw.httpVersion}`];
      const payload = createPayload("http", { host, path, scheme, method, version, headers, query, params }, body);
      const once = idempotencyOf(raw, body, { dedupe: trigger.dedupe, caller });
      const awaited = trigger.mode === "sync";
      const headStart = awaited && trigger.wait >= HEAD_START_MS;
      return await queue.submit({ plan, payload, caller, awaited, headStart, key: once?.key, dedupe: once?.dedupe });
    } finally {
      bodies.release(share);
    }
  }

  return async (request, reply, match, target) => {
    const { trigger, plan } = match.route;
    if (trigger.cors) allowOrigin(request, reply, trigger.cors);
    const answerBy = trigger.mode === "sync" ? Date.now() + trigger.wait : 0;
    const { id, duplicate, outcome } = await accept(request, match, target);
    if (duplicate) reply.header("idempotent-replayed", "true");
    if (outcome) return sendOutcome(reply, outcome);
    const queued: Outcome = { execution: { id, plan, createdAt: createdAtOf(id) }, status: "queued", tasks: [] };
    sendOutcome(reply, await waiting.wait(queued, answerBy - Date.now(), request.raw.socket, "call"));
  };
}
