// A browser's session has two halves: an HttpOnly cookie, and a value that the page keeps and sends as `x-csrf-token`.
// Neither opens anything alone. Browsers send a cookie to every port of a host, the gateway's too, where logic could
// read it, so the second half is asked for on every request, not only on those that change something.

import type { FastifyReply, FastifyRequest } from "fastify";
import { type ApiKey, expiryOf } from "../../../shared/access/api-key.ts";
import type { Caller } from "../../../shared/access/caller.ts";
import { createToken, hashOfToken } from "../../../shared/access/token.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { readUser, type StoredUser } from "./users.ts";

const BROWSER_SECONDS = 7 * 86_400;
const CLI_SECONDS = 30 * 86_400;

const ANONYMOUS: Caller = { name: "anonymous", kind: "anonymous", administrator: false, grants: [] };
const TOKEN_HOLDER: Caller = { name: "token:admin", kind: "token", administrator: true, grants: [] };

/** Whose session it is. It ends when the password or token that `proof` was made from changes. */
export interface Principal {
  /** Absent for the holder of the installation's token. */
  user?: string;
  proof: string;
}

export const principalOf = ({ name, password }: StoredUser): Principal => ({ user: name, proof: password.salt });

export const tokenPrincipal = ({ settings }: ServiceContext): Principal => ({
  proof: settings.token ? hashOfToken(settings.token) : "",
});

export async function callerOf(context: ServiceContext, { user: name, proof }: Principal): Promise<Caller> {
  if (name === undefined) return proof !== "" && proof === tokenPrincipal(context).proof ? TOKEN_HOLDER : ANONYMOUS;
  const user = await readUser(context, name);
  return user?.password.salt === proof
    ? { name, kind: "user", administrator: user.administrator, grants: user.grants }
    : ANONYMOUS;
}

/** With the port, so that two installations on one host do not sign each other out. */
const cookieName = ({ port }: FastifyRequest): string => `logicrail_session_${port ?? ""}`;

function credentialOf(request: FastifyRequest): string | undefined {
  const { authorization, cookie = "", "x-csrf-token": half } = request.headers;
  if (authorization) return /^Bearer +(.+)$/i.exec(authorization)?.[1];
  const prefix = `${cookieName(request)}=`;
  const own = cookie.split("; ").find((pair) => pair.startsWith(prefix));
  return own && half ? `${own.slice(prefix.length)}.${half}` : undefined;
}

/** Reads Redis each time, so a revoked key, a removed role or a new password counts at once. */
export async function identify(context: ServiceContext, request: FastifyRequest): Promise<Caller> {
  const credential = credentialOf(request);
  if (!credential) return ANONYMOUS;
  const hash = hashOfToken(credential);
  if (hash === tokenPrincipal(context).proof) return TOKEN_HOLDER;
  const { client } = context.redis;
  const [session, storedKey] = await Promise.all([client.get(KEYS.session(hash)), client.hget(KEYS.apiKeys, hash)]);
  if (session) return callerOf(context, JSON.parse(session));
  const key: ApiKey | null = JSON.parse(storedKey ?? "null");
  if (!key?.role || Date.now() >= expiryOf(key)) return ANONYMOUS;
  return {
    name: `key:${key.name}:${key.id.slice(0, 8)}`,
    kind: "key",
    administrator: false,
    grants: [{ project: key.project, role: key.role }],
  };
}

function setCookie(reply: FastifyReply, value: string, seconds: number): void {
  const secure = reply.request.headers.origin?.startsWith("https:") ? "; Secure" : "";
  reply.header(
    "set-cookie",
    `${cookieName(reply.request)}=${value}; Path=/api/v1; Max-Age=${seconds}; HttpOnly; SameSite=Strict${secure}`,
  );
}

async function store(
  { redis }: ServiceContext,
  credential: string,
  principal: Principal,
  seconds: number,
): Promise<string> {
  await redis.client.set(KEYS.session(hashOfToken(credential)), JSON.stringify(principal), "EX", seconds);
  return new Date(Date.now() + seconds * 1000).toISOString();
}

export async function openBrowserSession(
  context: ServiceContext,
  principal: Principal,
  reply: FastifyReply,
): Promise<{ csrfToken: string; expiresAt: string }> {
  const [cookie, csrfToken] = [createToken("lrc"), createToken("lrx")];
  const expiresAt = await store(context, `${cookie}.${csrfToken}`, principal, BROWSER_SECONDS);
  setCookie(reply, cookie, BROWSER_SECONDS);
  return { csrfToken, expiresAt };
}

export async function openTokenSession(
  context: ServiceContext,
  principal: Principal,
): Promise<{ token: string; expiresAt: string }> {
  const token = createToken("lrs");
  return { token, expiresAt: await store(context, token, principal, CLI_SECONDS) };
}

/** Keeps the calling session open across a change of its own password. */
export async function renewSession(
  { redis }: ServiceContext,
  request: FastifyRequest,
  principal: Principal,
): Promise<void> {
  await redis.client.set(
    KEYS.session(hashOfToken(credentialOf(request) ?? "")),
    JSON.stringify(principal),
    "KEEPTTL",
    "XX",
  );
}

export async function closeSession({ redis }: ServiceContext, reply: FastifyReply): Promise<void> {
  await redis.client.del(KEYS.session(hashOfToken(credentialOf(reply.request) ?? "")));
  setCookie(reply, "", 0);
}
