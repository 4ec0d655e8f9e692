import { STATUS_CODES } from "node:http";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import type { Logger } from "pino";
import type { ZodError } from "zod";
import { Problem } from "../model/problem.ts";
import { isAway } from "../redis/away.ts";

/** The RFC 9457 document for a problem. */
function problemDocument({ status, message, extra }: Problem): Record<string, unknown> {
  return { type: "about:blank", title: STATUS_CODES[status], status, detail: message, ...extra };
}

function sendProblem(reply: FastifyReply, problem: Problem): FastifyReply {
  if (problem.extra.retryAfter !== undefined) reply.header("retry-after", problem.extra.retryAfter);
  return reply
    .code(problem.status)
    .type("application/problem+json")
    .send(JSON.stringify(problemDocument(problem)));
}

/** Undefined for a fault of our own, whose text is not for callers. */
function problemOf(error: Error): Problem | undefined {
  if (error instanceof Problem) return error;
  if (error.name === "ZodError") {
    const errors = (error as ZodError).issues.map(({ path, message }) => ({ path: path.join("."), message }));
    const lines = errors.map(({ path, message }) => (path ? `${path}: ${message}` : message));
    return new Problem(400, lines.join("\n"), { errors });
  }
  if (isAway(error)) return new Problem(503, "Redis cannot be reached. Try again.", { retryAfter: 1 });
  const { statusCode } = error as FastifyError;
  return statusCode && statusCode >= 400 && statusCode < 500 ? new Problem(statusCode, error.message) : undefined;
}

/** For Fastify's `setErrorHandler` and `frameworkErrors`. */
export function createErrorHandler(log: Logger): (error: Error, request: FastifyRequest, reply: FastifyReply) => void {
  return (error, request, reply) => {
    const problem = problemOf(error);
    if (!problem) log.error({ err: error, method: request.method, route: request.routeOptions.url }, "Request failed");
    sendProblem(reply, problem ?? new Problem(500, "The request failed on the server, whose log has the cause."));
  };
}
