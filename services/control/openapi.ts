import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { API_PREFIX } from "./mount.ts";
import type { Route } from "./route.ts";

const PARAMETER = /:(\w+)/g;

const problem = z.object({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() });

function schemaOf(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest;
}

function contentOf(kind: z.ZodType | string, io: "input" | "output"): object {
  if (typeof kind === "string") return { [kind === "bytes" ? "*/*" : kind]: {} };
  return { "application/json": { schema: schemaOf(kind, io) } };
}

function operationOf({ path, summary, access, audit, query, body, response }: Route): object {
  const { properties = {}, required = [] } = query ? schemaOf(query, "input") : {};
  return {
    summary,
    tags: [path.split("/")[1]],
    "x-access": access,
    "x-audit": audit,
    security: access === "anyone" ? [] : undefined,
    parameters: [
      ...[...path.matchAll(PARAMETER)].map(([, name]) => ({
        name,
        in: "path",
        required: true,
        schema: { type: "string" },
      })),
      ...Object.entries(properties).map(([name, schema]) => ({
        name,
        in: "query",
        required: required.includes(name),
        schema,
      })),
    ],
    requestBody: body && { content: contentOf(body, "input") },
    responses: {
      ...(response
        ? { "2XX": { description: summary, content: contentOf(response, "output") } }
        : { 204: { description: "Done" } }),
      default: { $ref: "#/components/responses/problem" },
    },
  };
}

export function describeControlApi(routes: Route[]): object {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = API_PREFIX + route.path.replace(PARAMETER, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Logicrail control API", version: manifest.version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: {
        problem: {
          description: "A refusal or failure",
          content: { "application/problem+json": { schema: schemaOf(problem, "output") } },
        },
      },
    },
  };
}
