import { z } from "zod";
import type { RouteKey } from "../catalog/catalog.ts";
import { ROLES } from "./caller.ts";

export const apiKey = z.object({
  id: z.uuid(),
  project: z.string(),
  name: z.string(),
  routes: z
    .array(z.string())
    .nullable()
    .describe("The triggers it opens on the gateway; null means all of the project's"),
  role: z.enum(ROLES).nullable().describe("A key with a role opens the control API, and no route"),
  start: z.string().describe("The token's first characters, to recognise it by"),
  createdAt: z.iso.datetime(),
  createdBy: z.string(),
  expiresAt: z.iso.datetime().nullable(),
});
export type ApiKey = z.output<typeof apiKey>;

export const expiryOf = ({ expiresAt }: ApiKey): number =>
  expiresAt ? Date.parse(expiresAt) : Number.POSITIVE_INFINITY;

export function routeKeyOf(key: ApiKey): RouteKey {
  const routes = key.routes && new Set(key.routes);
  const expiry = expiryOf(key);
  return {
    id: key.id,
    opens: (project, trigger) =>
      key.role === null && project === key.project && (routes?.has(trigger) ?? true) && Date.now() < expiry,
  };
}
