import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { parseExactJson } from "../../shared/api/json.ts";
import { Problem } from "../../shared/model/problem.ts";
import type { Submission } from "../../shared/queue/queue.ts";

const LIFETIME_MS = 24 * 3_600_000;
const LONGEST_KEY = 1024;

function fieldOf(body: Buffer, contentType: string, path: string): string | undefined {
  const text = new TextDecoder().decode(body);
  let value: unknown;
  try {
    value = parseExactJson(text);
  } catch (error) {
    if (contentType.includes("x-www-form-urlencoded")) return new URLSearchParams(text).get(path) ?? undefined;
    if (text.trim() === "") return undefined;
    throw new Problem(
      400,
      `This route looks for "${path}" in the body, which is not JSON: ${(error as Error).message}`,
    );
  }
  for (const name of path.split(".")) {
    value =
      typeof value === "object" && value !== null && Object.hasOwn(value, name) ? Reflect.get(value, name) : undefined;
  }
  if (value === undefined || value === null) return undefined;
  return typeof value === "string" ? value : JSON.stringify(value);
}

function routeKeyOf(dedupe: string, { headers }: IncomingMessage, body: Buffer): string | undefined {
  const name = dedupe.slice(dedupe.indexOf(".") + 1);
  if (dedupe.startsWith("body.")) return fieldOf(body, headers["content-type"] ?? "", name);
  return Object.hasOwn(headers, name.toLowerCase()) ? String(headers[name.toLowerCase()]) : undefined;
}

/** From the route's `dedupe` if the request has that value, or else from its `Idempotency-Key`. */
export function idempotencyOf(
  request: IncomingMessage,
  body: Buffer,
  { dedupe, caller = "" }: { dedupe?: string; caller?: string },
): Pick<Submission, "key" | "dedupe"> | undefined {
  const key =
    (dedupe && routeKeyOf(dedupe, request, body)) || (request.headers["idempotency-key"] as string | undefined);
  if (!key) return undefined;
  if (key.length > LONGEST_KEY) throw new Problem(400, `An idempotency key may have ${LONGEST_KEY} characters.`);
  const fingerprint = createHash("sha256").update(`${request.url}\n`).update(body).digest("base64url").slice(0, 22);
  return { key, dedupe: { key: `${caller} ${key}`, ttlMs: LIFETIME_MS, fingerprint } };
}
