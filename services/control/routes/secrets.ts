import { z } from "zod";
import { listOf, pageOf, paging } from "../../../shared/api/list.ts";
import { KEYS, secretField } from "../../../shared/catalog/layout.ts";
import { name as nameSchema } from "../../../shared/model/name.ts";
import { Problem } from "../../../shared/model/problem.ts";
import { formatSize } from "../../../shared/model/units.ts";
import { catalogKey } from "../../../shared/redis/keys.ts";
import { createKeyring } from "../../../shared/secrets/keyring.ts";
import { SECRET_NAME, secretNamesIn } from "../../../shared/secrets/references.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { type Route, route } from "../route.ts";

/** Hash by `PROJECT/NAME`: who set the secret, and when. */
const CHANGES = catalogKey("secret-changes");
const MAX_VALUE_BYTES = 32 * 1024;

const secret = z.object({
  name: z.string(),
  updatedAt: z.iso.datetime().nullable(),
  updatedBy: z.string().nullable(),
  usedBy: z.array(z.string()).describe("The agents and triggers of the current revision that name it"),
});
export type Secret = z.infer<typeof secret>;

const rotation = z.object({
  rotated: z.int().describe("Secrets that were encrypted anew"),
  current: z.int().describe("Secrets that the first key had encrypted already"),
  unreadable: z.array(z.string()).describe("`PROJECT/NAME` of those that no key opens; they are left as they are"),
});
export type Rotation = z.infer<typeof rotation>;

const value = z
  .string()
  .min(1, "a secret cannot be empty")
  .refine((text) => text.isWellFormed(), "a secret must be text; encode bytes as base64")
  .refine((text) => Buffer.byteLength(text) <= MAX_VALUE_BYTES, `a secret may have ${formatSize(MAX_VALUE_BYTES)}`);

export function secretRoutes({ catalog, redis, settings }: ServiceContext): Route[] {
  const keyring = createKeyring(settings.secretKeys);

  async function describe(project: string, name: string): Promise<Secret> {
    const { agents = [], triggers = [] } = catalog.releases().get(project) ?? {};
    const usedBy = [...agents, ...triggers]
      .filter((each) => secretNamesIn(each).includes(name))
      .map((each) => each.name);
    const change = await redis.client.hget(CHANGES, secretField(project, name));
    return { name, updatedAt: null, updatedBy: null, ...JSON.parse(change ?? "{}"), usedBy };
  }

  return [
    route({
      method: "GET",
      path: "/projects/:project/secrets",
      summary: "List a project's secrets by name; no call gives a value",
      access: "viewer",
      query: z.object(paging),
      response: listOf(secret),
      async handle({ params: { project }, query }) {
        const page = pageOf([...catalog.sealedSecrets(project).keys()].sort(), query);
        return { ...page, items: await Promise.all(page.items.map((name) => describe(project, name))) };
      },
    }),
    route({
      method: "PUT",
      path: "/projects/:project/secrets/:name",
      summary: "Set a secret, also before the project's first deploy; tasks that start after this returns use it",
      access: "developer",
      audit: "secret.set",
      body: z.strictObject({ value }),
      response: secret,
      async handle({ params: { name, ...params }, body, caller }) {
        const project = nameSchema.parse(params.project);
        if (!SECRET_NAME.test(name)) {
          throw new Problem(
            400,
            "A secret's name has up to 128 letters, digits, _ and -, and starts with a letter or _",
          );
        }
        const field = secretField(project, name);
        await catalog.change("secrets", async (write) => {
          write("HSET", KEYS.secrets, field, keyring.seal(project, name, body.value));
          write("HSET", CHANGES, field, JSON.stringify({ updatedAt: new Date(), updatedBy: caller.name }));
        });
        return describe(project, name);
      },
    }),
    route({
      method: "DELETE",
      path: "/projects/:project/secrets/:name",
      summary: "Delete a secret; agents and routes that name it fail until it is set again",
      access: "developer",
      audit: "secret.delete",
      handle: ({ params: { project, name } }) =>
        catalog.change("secrets", async (write) => {
          if (!catalog.sealedSecrets(project).has(name))
            throw new Problem(404, `Project "${project}" has no secret ${name}`);
          for (const key of [KEYS.secrets, CHANGES]) write("HDEL", key, secretField(project, name));
        }),
    }),
    route({
      method: "POST",
      path: "/secrets/rotate",
      summary: "Encrypt every secret with the first key, so that the other keys can be dropped",
      access: "administrator",
      audit: "secret.rotate",
      response: rotation,
      handle: ({ note }) =>
        catalog.change("secrets", async (write) => {
          const result: Rotation = { rotated: 0, current: 0, unreadable: [] };
          for (const [field, sealed] of Object.entries(await redis.client.hgetall(KEYS.secrets))) {
            const [project = "", name = ""] = field.split("/");
            try {
              const plain = keyring.open(project, name, sealed);
              if (!keyring.isCurrent(sealed)) write("HSET", KEYS.secrets, field, keyring.seal(project, name, plain));
              result[keyring.isCurrent(sealed) ? "current" : "rotated"]++;
            } catch {
              result.unreadable.push(field);
            }
          }
          note({ details: result });
          return result;
        }),
    }),
  ];
}
