import { collect } from "../bytes.ts";
import { failure } from "../error.ts";
import type { ResolvedAgent } from "../resolve.ts";
import { parseServerUrl } from "../server-url.ts";
import type { HttpRequest } from "./exchange.ts";

const TIMEOUT_MS = 30_000;
const LARGEST_REPLY_BYTES = 2 ** 20;
const RENEW_EARLY_MS = 30_000;

export const HTTP_SCHEMES = { https: 443, http: 80 };

export type Post = (
  request: HttpRequest,
  signal: AbortSignal,
) => Promise<{ status: number; body: AsyncIterable<Uint8Array> }>;

export interface TokenSource {
  /** Calls made together share one request for a token. */
  get(): Promise<string>;
  /** The server refused this token, so the next `get` asks for another. */
  forget(token: string): void;
}

export function basicCredentials(agent: ResolvedAgent<"http">, username: string, password: string): string {
  const encoded = Buffer.from(`${username}:${password}`).toString("base64");
  agent.hide("basic", encoded.replace(/=+$/, ""));
  return `Basic ${encoded}`;
}

function fieldsOf(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** The client credentials grant of RFC 6749, section 4.4. */
export function createTokenSource(agent: ResolvedAgent<"http">, post: Post): TokenSource | undefined {
  if (!agent.config.oauth2) return undefined;
  const { tokenUrl, clientId, clientSecret, ...optional } = agent.config.oauth2;
  const { url } = parseServerUrl({ url: tokenUrl }, { schemes: HTTP_SCHEMES, key: "oauth2.tokenUrl" });
  const authorization = basicCredentials(agent, encodeURIComponent(clientId), encodeURIComponent(clientSecret));
  /** The standard has every server take the client's credentials in a header, but many take them only in the form. */
  let inForm = false;
  let current: { token: string; renewAt: number } | undefined;
  let pending: Promise<string> | undefined;

  async function ask(): Promise<{ status: number; text: string }> {
    const client: Record<string, string> = inForm ? { client_id: clientId, client_secret: clientSecret } : {};
    const body = Buffer.from(String(new URLSearchParams({ grant_type: "client_credentials", ...optional, ...client })));
    const headers = { accept: "application/json", "content-type": "application/x-www-form-urlencoded" };
    const request = { url, method: "POST", headers: inForm ? headers : { ...headers, authorization }, body };
    const response = await post(request, AbortSignal.timeout(TIMEOUT_MS));
    return { status: response.status, text: String(await collect(response.body, LARGEST_REPLY_BYTES)) };
  }

  async function renew(): Promise<string> {
    const askedAt = Date.now();
    const first = await ask();
    const mayBeTheWay = first.status >= 400 && first.status <= 403;
    if (mayBeTheWay) inForm = !inForm;
    const { status, text } = mayBeTheWay ? await ask() : first;
    const { access_token: token, expires_in: seconds, error } = fieldsOf(text);
    if (status >= 300 || typeof token !== "string") {
      // The body of a success may hold a token under some other name.
      const what = status >= 300 ? text : "no access_token in JSON";
      throw failure(
        typeof error === "string" ? error : String(status),
        `the OAuth2 token URL answered ${status}: ${what}`,
      );
    }
    agent.hide("token", token);
    const lifetimeMs = Number(seconds) * 1000 || Number.POSITIVE_INFINITY;
    current = { token, renewAt: askedAt + lifetimeMs - Math.min(RENEW_EARLY_MS, lifetimeMs / 2) };
    return token;
  }

  return {
    async get() {
      if (current && Date.now() < current.renewAt) return current.token;
      pending ??= renew().finally(() => {
        pending = undefined;
      });
      return pending;
    },
    forget(token) {
      if (current?.token === token) current = undefined;
    },
  };
}
