import type { FastifyReply, FastifyRequest } from "fastify";

/** Lets the request's origin read the reply, if the route lists it. */
export function allowOrigin({ headers: { origin } }: FastifyRequest, reply: FastifyReply, origins: string[]): boolean {
  reply.header("vary", "origin");
  const isListed = (listed: string): boolean => listed === "*" || (URL.parse(listed)?.origin ?? listed) === origin;
  // Any sandboxed page has the origin "null", and so has a listed value that is no web address.
  if (!origin || !(origin === "null" ? origins.includes("*") : origins.some(isListed))) return false;
  reply.header("access-control-allow-origin", origin);
  reply.header("access-control-expose-headers", "*, location, retry-after, x-execution-id, x-execution-status");
  return true;
}

/** The method that a browser asks leave to use, if this is a preflight request. */
export function preflightMethod({ method, headers }: FastifyRequest): string | undefined {
  return method === "OPTIONS" && headers.origin ? headers["access-control-request-method"] : undefined;
}

export function answerPreflight(request: FastifyRequest, reply: FastifyReply, origins: string[]): void {
  if (allowOrigin(request, reply, origins)) {
    reply.header("access-control-allow-methods", preflightMethod(request));
    reply.header("access-control-allow-headers", request.headers["access-control-request-headers"] ?? "");
    reply.header("access-control-max-age", 600);
  }
  reply.code(204).send();
}
