import type { InnerBridge } from "../members.ts";
import { Body } from "./body.ts";

// Published implementations of these two need Node or a browser underneath.

const STANDARD_METHOD = /^(delete|get|head|options|post|put)$/i;
const WITHOUT_BODY = [204, 205, 304];

class Request extends Body {
  /** As it was given: a path stays a path, to go under an agent's URL. */
  readonly url: string;
  readonly method: string;
  readonly redirect: string;
  #signal: AbortSignal | undefined;

  constructor(input: unknown, init?: RequestInit | null) {
    const base = input instanceof Request ? input : undefined;
    const body = init?.body ?? (base && Body.copyOf(base));
    super(body, init?.headers ?? base?.headers);
    const method = init?.method ?? base?.method ?? "GET";
    this.url = base?.url ?? String(input);
    this.method = STANDARD_METHOD.test(method) ? method.toUpperCase() : method;
    this.redirect = init?.redirect ?? base?.redirect ?? "follow";
    this.#signal = init?.signal ?? (base ? base.#signal : undefined);
    if (body !== undefined && (this.method === "GET" || this.method === "HEAD")) {
      throw new TypeError(`A ${this.method} request cannot have a body`);
    }
  }

  get signal(): AbortSignal {
    this.#signal ??= new AbortController().signal;
    return this.#signal;
  }

  clone(): Request {
    return new Request(this);
  }
}

class Response extends Body {
  readonly status: number;
  readonly statusText: string;
  readonly type = "default";
  url = "";
  redirected = false;

  constructor(body?: unknown, init?: ResponseInit | null) {
    super(body, init?.headers);
    this.status = Number(init?.status ?? 200);
    this.statusText = init?.statusText ?? "";
    // Servers do send codes past the standard's 599.
    if (!(this.status >= 200 && this.status <= 999)) throw new RangeError(`${this.status} is not a response's status`);
    if (body !== undefined && body !== null && WITHOUT_BODY.includes(this.status)) {
      throw new TypeError(`A response with the status ${this.status} cannot have a body`);
    }
  }

  static json(value: unknown, init?: ResponseInit): Response {
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...init, headers });
  }

  static redirect(url: unknown, status = 302): Response {
    return new Response(null, { status, headers: { location: String(url) } });
  }

  get ok(): boolean {
    return this.status < 300;
  }

  clone(): Response {
    return Object.assign(new Response(Body.copyOf(this), this), { url: this.url, redirected: this.redirected });
  }
}

export function create({ member }: InnerBridge): object {
  Body.multipart = () => member("multipart");
  return { Request, Response };
}
