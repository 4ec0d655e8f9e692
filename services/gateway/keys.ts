import type { IncomingHttpHeaders } from "node:http";
import type { Catalog, RouteKey } from "../../shared/catalog/catalog.ts";
import type { Plan } from "../../shared/model/execution.ts";
import { Problem } from "../../shared/model/problem.ts";

/** Finds the platform's key in the headers and removes it, so that neither logic nor history gets it. */
export function takeKey(headers: IncomingHttpHeaders, catalog: Catalog): RouteKey | undefined {
  const { authorization, "x-api-key": apiKey } = headers;
  const bearer = authorization && /^bearer +(\S+)$/i.exec(authorization)?.[1];
  const fromBearer = bearer ? catalog.findKey(bearer) : undefined;
  const fromApiKey = typeof apiKey === "string" ? catalog.findKey(apiKey) : undefined;
  if (fromBearer) delete headers.authorization;
  if (fromApiKey) delete headers["x-api-key"];
  return fromBearer ?? fromApiKey;
}

export const keyNeeded = (): Problem =>
  new Problem(401, "This needs an API key: send `Authorization: Bearer KEY`, with a key from `logicrail keys create`.");

/** Gives the key's id. */
export function requireKey(key: RouteKey | undefined, { project, trigger }: Plan): string {
  if (!key) throw keyNeeded();
  if (!key.opens(project, trigger.name)) throw new Problem(403, "This API key has expired, or is not for this route.");
  return key.id;
}
