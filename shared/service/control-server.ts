import Fastify, { type FastifyInstance } from "fastify";
import type { Logger } from "pino";
import { Registry } from "prom-client";
import { Problem } from "../model/problem.ts";
import { createErrorHandler } from "./problem-reply.ts";

export interface ControlServerOptions {
  log: Logger;
  /** The text of `/metrics`. */
  readMetrics?(): Promise<string>;
  /** Why the process cannot do its job right now; empty if it can. */
  whyNotReady?(): string[] | Promise<string[]>;
}

/** The server on the control port, with the routes that every process has. Services add their own. */
export function createControlServer({ log, readMetrics, whyNotReady }: ControlServerOptions): FastifyInstance {
  const handleError = createErrorHandler(log);
  const server = Fastify({
    frameworkErrors: handleError,
    // Names of 128 characters in any script, percent-encoded, must fit.
    routerOptions: { maxParamLength: 4096 },
    // Work is drained before the server closes; what is left are idle connections and streams without an end.
    forceCloseConnections: true,
  });
  server.setErrorHandler(handleError);
  server.setNotFoundHandler(({ method, url }) => {
    throw new Problem(
      404,
      `There is no ${method} ${url.split("?")[0]} on the control port; /openapi.json lists the API.`,
    );
  });

  server.get("/healthz", () => ({ status: "ok" }));
  server.get("/readyz", async () => {
    const reasons = (await whyNotReady?.()) ?? [];
    if (reasons.length > 0) throw new Problem(503, reasons.join("; "), { retryAfter: 1 });
    return { status: "ready" };
  });
  server.get("/metrics", async (_, reply) =>
    reply.type(Registry.PROMETHEUS_CONTENT_TYPE).send((await readMetrics?.()) ?? ""),
  );
  return server;
}
