import type { FastifyReply, FastifyRequest } from "fastify";
import type { z } from "zod";
import type { Caller, Role } from "../../shared/access/caller.ts";

/**
 * Who may call a route. Administrators pass every rule.
 *
 * - A role: needed in the project that the path's `:project` names.
 * - `{ role }`: needed in projects that only the handler can know. It must call `allow` or `projects`; if it calls
 *   neither, its reply is withheld.
 */
export type Access = Role | { role: Role } | "administrator" | "signedIn" | "anyone";

export interface AuditNote {
  /** By default, the caller. */
  actor?: string;
  project?: string;
  revision?: number;
  /** What was acted on. By default, the path's parameters other than `:project`. */
  target?: string;
  /** Never a secret's value. */
  details?: Record<string, unknown>;
}

type ParamsOf<Path extends string> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamsOf<Rest>
  : Path extends `${string}:${infer Name}`
    ? Name
    : never;

/** A JSON body's schema, or `bytes` for the body as it was sent, whatever its content type. */
type BodyKind = z.ZodType | "bytes" | undefined;

export interface Call<Path extends string = string, Query = unknown, Body = unknown> {
  /** Decoded, trimmed and normalised as names are. */
  params: Record<ParamsOf<Path>, string>;
  query: Query;
  body: Body;
  caller: Caller;
  /** Throws 403 unless the caller has the route's role in this project. */
  allow(project: string): void;
  /**
   * The projects that a query may cover: `[requested]` after `allow`, or else all in which the caller has the route's
   * role. Undefined means every project.
   */
  projects(requested?: string): string[] | undefined;
  /** Adds to this call's audit entry. */
  note(note: AuditNote): void;
  request: FastifyRequest;
  reply: FastifyReply;
}

export interface Route<
  Path extends string = string,
  Query extends z.ZodObject = z.ZodObject,
  Body extends BodyKind = BodyKind,
> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Under /api/v1, such as `/projects/:project/secrets/:name`. */
  path: Path;
  summary: string;
  access: Access;
  /** The action to record in the audit log when the call succeeds, such as `secret.set`. */
  audit?: string;
  /** Values arrive as strings. A parameter that is not listed is refused, and an empty one counts as absent. */
  query?: Query;
  body?: Body;
  /** Describes the reply in /openapi.json. A string is the media type of a reply that is not JSON. Absent means 204. */
  response?: z.ZodType | string;
  /**
   * A value is sent as JSON, with any `JsonText` in it unchanged. With a media type as `response`, give a string, bytes
   * or a stream. Throw a `Problem` to refuse.
   */
  handle(
    call: Call<
      Path,
      z.output<Query>,
      Body extends z.ZodType ? z.output<Body> : Body extends "bytes" ? Buffer : undefined
    >,
  ): unknown;
}

/** Gives `handle` the types of the route's own path and schemas. */
export function route<Path extends string, Query extends z.ZodObject, Body extends BodyKind = undefined>(
  definition: Route<Path, Query, Body>,
): Route {
  return definition as unknown as Route;
}
