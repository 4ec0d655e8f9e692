import { randomUUID } from "node:crypto";
import { z } from "zod";
import { type ApiKey, apiKey } from "../../../shared/access/api-key.ts";
import { createToken, hashOfToken } from "../../../shared/access/token.ts";
import { listOf, pageOf, paging } from "../../../shared/api/list.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import { name } from "../../../shared/model/name.ts";
import { Problem } from "../../../shared/model/problem.ts";
import { duration } from "../../../shared/model/units.ts";
import { suggest } from "../../../shared/project/diagnostic.ts";
import { routesOf } from "../../../shared/project/routes.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { chosenRevision } from "../releasing/store.ts";
import { type Route, route } from "../route.ts";

const MAX_LIFETIME_MS = 36_500 * 86_400_000;

const newKey = z
  .strictObject({
    name: name.default("key").describe("What it is for"),
    routes: z.array(name).min(1).optional().describe("The HTTP triggers it opens; by default all of the project's"),
    role: z.enum(["viewer", "developer"]).optional().describe("Makes a key for the control API, such as for CI"),
    expiresIn: duration.refine((ms) => ms > 0 && ms <= MAX_LIFETIME_MS, "expected 1ms to 36500d").optional(),
  })
  .refine(({ routes, role }) => !(routes && role), "a key opens either routes or, with a role, the control API");

export function keyRoutes(context: ServiceContext): Route[] {
  const { catalog, redis } = context;
  const readKeys = async (): Promise<[hash: string, key: ApiKey][]> =>
    Object.entries(await redis.client.hgetall(KEYS.apiKeys)).map(([hash, stored]) => [hash, JSON.parse(stored)]);

  /** A misspelt name would give a key that opens nothing. */
  async function requireRoutes(project: string, wanted: string[]): Promise<void> {
    const known = routesOf(await catalog.release(project, chosenRevision(context, project))).map((each) => each.name);
    const unknown = wanted.find((each) => !known.includes(each));
    if (unknown)
      throw new Problem(404, `Project "${project}" has no HTTP trigger "${unknown}". ${suggest(unknown, known)}`);
  }

  return [
    route({
      method: "POST",
      path: "/projects/:project/keys",
      summary: "Create an API key; its token is shown only in this reply",
      access: "owner",
      audit: "key.create",
      body: newKey,
      response: apiKey.extend({ token: z.string() }),
      async handle({ params, body: { routes, role, expiresIn, ...body }, caller, note, reply }) {
        if (!role) await requireRoutes(params.project, routes ?? []);
        const token = createToken("lrk");
        const key: ApiKey = {
          id: randomUUID(),
          project: name.parse(params.project),
          name: body.name,
          routes: routes ?? null,
          role: role ?? null,
          start: token.slice(0, 8),
          createdAt: new Date().toISOString(),
          createdBy: caller.name,
          expiresAt: expiresIn ? new Date(Date.now() + expiresIn).toISOString() : null,
        };
        await catalog.change("keys", async (write) =>
          write("HSET", KEYS.apiKeys, hashOfToken(token), JSON.stringify(key)),
        );
        note({ target: key.id, details: { name: key.name, routes, role, expiresAt: key.expiresAt ?? undefined } });
        reply.code(201);
        return { ...key, token };
      },
    }),
    route({
      method: "GET",
      path: "/keys",
      summary: "List API keys",
      access: { role: "owner" },
      query: z.object({ project: name.optional(), ...paging }),
      response: listOf(apiKey),
      async handle({ projects, query }) {
        const visible = projects(query.project);
        const keys = (await readKeys())
          .map(([, key]) => key)
          .filter(({ project }) => visible?.includes(project) ?? true);
        return pageOf(
          keys.sort((a, b) => b.createdAt.localeCompare(a.createdAt) || a.id.localeCompare(b.id)),
          query,
        );
      },
    }),
    route({
      method: "DELETE",
      path: "/keys/:id",
      summary: "Revoke an API key; no gateway accepts it once this returns",
      access: { role: "owner" },
      audit: "key.revoke",
      handle: ({ params, allow, note }) =>
        catalog.change("keys", async (write) => {
          const [hash, key] = (await readKeys()).find(([, { id }]) => id === params.id) ?? [];
          if (!hash || !key)
            throw new Problem(404, "There is no key with that id; `logicrail keys list` shows the ids");
          allow(key.project);
          note({ details: { name: key.name } });
          write("HDEL", KEYS.apiKeys, hash);
        }),
    }),
  ];
}
