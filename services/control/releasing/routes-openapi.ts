import { EXECUTION_STATUSES } from "../../../shared/model/execution.ts";
import type { Release } from "../../../shared/model/release.ts";
import { formatDuration } from "../../../shared/model/units.ts";
import { type HttpRoute, routesOf, segmentsOf } from "../../../shared/project/routes.ts";
import { processOf } from "../../../shared/queue/plan.ts";

const text = { type: "string" };
const time = { type: "string", format: "date-time" };

const envelope = {
  type: "object",
  required: ["_status", "_metadata"],
  properties: {
    _status: { type: "integer" },
    _metadata: {
      type: "object",
      required: ["executionId", "status"],
      properties: {
        executionId: { type: "string", format: "uuid" },
        triggerType: text,
        triggerId: text,
        creationTimestamp: time,
        completionTimestamp: time,
        status: { enum: EXECUTION_STATUSES },
        errors: { type: "array", items: { type: "object", properties: { taskId: text, message: text } } },
      },
    },
    data: { description: "The result; with several data processes, an object with a key for each" },
  },
};

const ENVELOPED = { "application/json": { schema: { $ref: "#/components/schemas/envelope" } } };
const PENDING = {
  description: "Accepted and not finished; poll `Location`",
  headers: { Location: { schema: text } },
  content: ENVELOPED,
};
const OTHER = { description: "A refusal, a failed task, or a status that logic set" };

const parameter = (place: string, name: string, required: boolean, description?: string): object => ({
  name,
  in: place,
  required,
  description,
  schema: text,
});

function operationOf(release: Release, route: HttpRoute): object {
  const { name, method, path, mode, wait, auth, encapsulation } = route;
  const processes = route.processes.map(({ process }) => processOf(release, process));
  const signature =
    typeof auth === "object"
      ? (auth.hmac.header ?? (auth.hmac.scheme === "stripe" ? "stripe-signature" : undefined))
      : undefined;
  const finished = {
    description: `Finished within ${formatDuration(wait)}`,
    content: encapsulation ? ENVELOPED : { "*/*": {} },
  };
  return {
    operationId: name,
    summary: name,
    description:
      processes
        .map(({ description }) => description)
        .filter(Boolean)
        .join("\n\n") || undefined,
    tags: [...new Set(processes.map(({ scenario }) => scenario))],
    security: auth === "key" ? [{ key: [] }] : [],
    parameters: [
      ...segmentsOf(path).flatMap((segment) =>
        segment.startsWith(":") ? parameter("path", segment.slice(1), true) : [],
      ),
      ...(signature ? [parameter("header", signature, true, "The HMAC-SHA256 signature")] : []),
      parameter("header", "Idempotency-Key", false, "Repeats within 24 hours give the first execution"),
    ],
    requestBody:
      method === "GET" || method === "HEAD"
        ? undefined
        : { content: { "application/json": { schema: {} }, "*/*": {} } },
    responses: { ...(mode === "sync" && { 200: finished }), 202: PENDING, default: OTHER },
  };
}

/** A project's HTTP routes, as OpenAPI 3.1. */
export function describeRoutes(release: Release, gatewayUrl?: string): object {
  const paths: Record<string, object> = {};
  for (const route of routesOf(release).filter(({ enabled }) => enabled)) {
    const path = route.path.replace(/\/:([^/]+)/g, "/{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(release, route) };
  }
  paths["/_executions/{id}"] = {
    get: {
      operationId: "/_executions",
      summary: "Poll an execution; on a route that takes a key, with the key that submitted it",
      security: [{}, { key: [] }],
      parameters: [
        parameter("path", "id", true),
        parameter("query", "wait", false, "How long to wait for its end, such as 10s"),
      ],
      responses: {
        200: { description: "The reply of its route", content: { ...ENVELOPED, "*/*": {} } },
        202: PENDING,
        default: OTHER,
      },
    },
  };
  return {
    openapi: "3.1.0",
    info: { title: release.project, version: String(release.revision) },
    servers: gatewayUrl && [{ url: gatewayUrl }],
    paths,
    components: { schemas: { envelope }, securitySchemes: { key: { type: "http", scheme: "bearer" } } },
  };
}
