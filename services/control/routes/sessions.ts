import type { FastifyRequest } from "fastify";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import type { Caller } from "../../../shared/access/caller.ts";
import { createToken, hashOfToken } from "../../../shared/access/token.ts";
import { password, type Session, type SignInLink, session, signInLink } from "../../../shared/api/access.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import { Problem } from "../../../shared/model/problem.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { hashPassword } from "../access/passwords.ts";
import {
  callerOf,
  closeSession,
  openBrowserSession,
  openTokenSession,
  type Principal,
  principalOf,
  renewSession,
  tokenPrincipal,
} from "../access/sessions.ts";
import { createPasswordCheck } from "../access/sign-in.ts";
import { editUser, readUser } from "../access/users.ts";
import { type Route, route } from "../route.ts";

const LINK_SECONDS = 3600;

const credentials = z.strictObject({ name: z.string().min(1), password: z.string() });
const expiresAt = z.iso.datetime();

/** A page of another site cannot send this type without asking first, and this server never agrees. */
function requireJson({ headers }: FastifyRequest): void {
  if (!/^application\/json\s*(;|$)/i.test(headers["content-type"] ?? ""))
    throw new Problem(415, "Sign in with Content-Type: application/json");
}

export function sessionRoutes(context: ServiceContext): Route[] {
  const { client } = context.redis;
  const checkPassword = createPasswordCheck(context);
  const sessionOf = (caller: Caller): Session => ({
    ...caller,
    gatewayUrl: context.settings.gatewayUrl ?? null,
    version: manifest.version,
  });

  async function signIn(
    request: FastifyRequest,
    body: z.output<typeof credentials> | { code: string },
  ): Promise<[Principal, Caller]> {
    requireJson(request);
    const principal: Principal =
      "code" in body
        ? JSON.parse((await client.getdel(KEYS.signInLink(hashOfToken(body.code)))) ?? '{"proof":""}')
        : principalOf(await checkPassword({ ...body, address: request.ip }));
    const caller = await callerOf(context, principal);
    if (caller.kind !== "anonymous") return [principal, caller];
    throw new Problem(401, "This sign-in link was used already, or has expired. `logicrail studio` prints a new one.");
  }

  return [
    route({
      method: "POST",
      path: "/session",
      summary:
        "Sign a browser in, with a password or a link's code; send `csrfToken` as x-csrf-token beside the cookie",
      access: "anyone",
      audit: "session.open",
      body: z.union([credentials, z.strictObject({ code: z.string() })], "expected name and password, or code"),
      response: session.extend({ csrfToken: z.string(), expiresAt }),
      async handle({ request, reply, body, note }) {
        const [principal, caller] = await signIn(request, body);
        note({ actor: caller.name });
        return { ...sessionOf(caller), ...(await openBrowserSession(context, principal, reply)) };
      },
    }),
    route({
      method: "POST",
      path: "/session/token",
      summary: "Sign in with a password, for a bearer token",
      access: "anyone",
      audit: "session.open",
      body: credentials,
      response: session.extend({ token: z.string(), expiresAt }),
      async handle({ request, body, note }) {
        const [principal, caller] = await signIn(request, body);
        note({ actor: caller.name });
        return { ...sessionOf(caller), ...(await openTokenSession(context, principal)) };
      },
    }),
    route({
      method: "POST",
      path: "/session/link",
      summary: "Make a link that signs one browser in as the caller, within an hour",
      access: "signedIn",
      response: signInLink,
      async handle({ caller }): Promise<SignInLink> {
        const user = await readUser(context, caller.name);
        if (!user && caller.kind !== "token") throw new Problem(409, "An API key cannot sign in to Studio; use a user");
        const code = createToken("lrl");
        await client.set(
          KEYS.signInLink(hashOfToken(code)),
          JSON.stringify(user ? principalOf(user) : tokenPrincipal(context)),
          "EX",
          LINK_SECONDS,
        );
        // A fragment reaches no server's log.
        return { path: `/#sign-in=${code}`, expiresAt: new Date(Date.now() + LINK_SECONDS * 1000).toISOString() };
      },
    }),
    route({
      method: "GET",
      path: "/session",
      summary: "Show who is calling, and their roles",
      access: "signedIn",
      response: session,
      handle: ({ caller }) => sessionOf(caller),
    }),
    route({
      method: "DELETE",
      path: "/session",
      summary: "Sign out",
      access: "signedIn",
      handle: ({ reply }) => closeSession(context, reply),
    }),
    route({
      method: "PUT",
      path: "/session/password",
      summary: "Change one's own password, which ends one's other sessions",
      access: "signedIn",
      audit: "user.password",
      body: z.strictObject({ current: z.string(), password }),
      async handle({ caller: { name, kind }, body, request, note }) {
        if (kind !== "user") throw new Problem(409, "Only a user has a password; name the user whose password to set");
        await checkPassword({ name, password: body.current, address: request.ip }).catch((error: Problem) => {
          // A 401 would tell a client that its session has ended.
          throw error.status === 401 ? new Problem(400, "The current password is wrong") : error;
        });
        const hash = await hashPassword(body.password);
        await renewSession(
          context,
          request,
          principalOf(await editUser(context, name, (user) => ({ ...user, password: hash }))),
        );
        note({ target: name });
      },
    }),
  ];
}
