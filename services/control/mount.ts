import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { type Caller, projectsOf, type Role, requireRole } from "../../shared/access/caller.ts";
import { stringifyJson } from "../../shared/api/json.ts";
import { Problem } from "../../shared/model/problem.ts";
import type { AuditLog } from "./access/audit.ts";
import type { Access, AuditNote, Call, Route } from "./route.ts";

export const API_PREFIX = "/api/v1";

interface Gate {
  identify(request: FastifyRequest): Promise<Caller>;
  auditLog: AuditLog;
}

function paramsOf(request: FastifyRequest): Record<string, string> {
  const given = Object.entries(request.params as Record<string, string>);
  return Object.fromEntries(given.map(([key, value]) => [key, value.trim().normalize()]));
}

function admit(access: Access, caller: Caller, project = ""): void {
  if (access === "anyone" || caller.administrator) return;
  if (caller.kind === "anonymous")
    throw new Problem(
      401,
      "The token is missing, wrong or expired. Sign in with `logicrail login`, or send Authorization: Bearer TOKEN",
    );
  if (access === "signedIn") return;
  if (access === "administrator") throw new Problem(403, `This needs an administrator, which ${caller.name} is not`);
  if (typeof access === "string") requireRole(caller, access, project);
  else if (projectsOf(caller, access.role)?.length === 0) {
    throw new Problem(403, `This needs the ${access.role} role, which ${caller.name} has in no project`);
  }
}

function validate(schema: z.ZodType, value: unknown, part: string): unknown {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const known = schema instanceof z.ZodObject ? `; accepted: ${Object.keys(schema.shape).join(", ") || "none"}` : "";
  const lines = result.error.issues.slice(0, 20).map(({ code, path, message }) => {
    const hint = code === "unrecognized_keys" && path.length === 0 ? known : "";
    return `${[part, ...path].join(".")}: ${message}${hint}`;
  });
  throw new Problem(400, lines.join("\n"));
}

function readBody({ body: kind }: Route, bytes: Buffer = Buffer.alloc(0)): unknown {
  if (!kind) return undefined;
  if (kind === "bytes") return bytes;
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder().decode(bytes) || "{}");
  } catch {
    // The parser's own message quotes the body, which may hold a password.
    throw new Problem(400, "The body is not valid JSON");
  }
  return validate(kind, value, "body");
}

function mountRoute(server: FastifyInstance, route: Route, gate: Gate): void {
  const { access, audit, response } = route;
  const role: Role =
    typeof access === "object" ? access.role : access === "viewer" || access === "developer" ? access : "owner";
  const querySchema = (route.query ?? z.object({})).strict();
  const callers = new WeakMap<FastifyRequest, Caller>();

  async function handler(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const caller = callers.get(request) as Caller;
    const params = paramsOf(request);
    const { project, ...others } = params;
    const note: AuditNote = { project, target: Object.values(others).join("/") || undefined };
    const given = Object.entries(request.query as object).filter(([, value]) => value !== "");
    let checked = typeof access === "string";
    const call: Call = {
      params,
      query: validate(querySchema, Object.fromEntries(given), "query"),
      body: readBody(route, request.body as Buffer | undefined),
      caller,
      allow(name) {
        requireRole(caller, role, name);
        note.project ??= name;
        checked = true;
      },
      projects(requested) {
        checked = true;
        if (requested === undefined) return projectsOf(caller, role);
        call.allow(requested);
        return [requested];
      },
      note: (more) => void Object.assign(note, more),
      request,
      reply,
    };
    const act = async (): Promise<unknown> => route.handle(call as Parameters<Route["handle"]>[0]);
    const entryOf = () => ({ actor: caller.name, ...note, action: audit as string, address: request.ip });
    // A stranger's attempt stores nothing, and a sign-in that is cut off has given nobody a token.
    const result = await (audit && access !== "anyone" ? gate.auditLog.around(entryOf, act) : act());
    if (audit && access === "anyone") await gate.auditLog.record(entryOf());
    if (!checked) throw new Error(`${route.method} ${route.path} answered without checking the caller's projects`);

    reply.header("cache-control", "no-store").header("x-content-type-options", "nosniff");
    if (result === undefined) return reply.code(204).send();
    if (typeof response !== "string") return reply.type("application/json").send(stringifyJson(result));
    return (reply.hasHeader("content-type") ? reply : reply.type(response)).send(result);
  }

  server.route({
    method: route.method,
    url: route.path,
    // The rule is applied before the body is read, so a stranger cannot make the server hold a large one.
    async onRequest(request) {
      const caller = await gate.identify(request);
      admit(access, caller, paramsOf(request).project);
      callers.set(request, caller);
    },
    bodyLimit: access === "anyone" ? 2 ** 14 : 2 ** 28,
    handler,
  });
}

export async function mountRoutes(server: FastifyInstance, routes: Route[], gate: Gate): Promise<void> {
  await server.register(
    async (api) => {
      api.removeAllContentTypeParsers();
      api.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
      for (const route of routes) mountRoute(api, route, gate);
    },
    { prefix: API_PREFIX },
  );
}
