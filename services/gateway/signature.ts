import { createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { Problem } from "../../shared/model/problem.ts";
import type { TriggerOf } from "../../shared/model/release.ts";

type Hmac = Extract<TriggerOf<"http">["auth"], object>["hmac"];

const TOLERANCE_SECONDS = 300;

function isSame(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}

function faultOfBodySignature(given: string, body: Buffer, { secret, prefix }: Hmac): string | undefined {
  const digest = createHmac("sha256", secret).update(body).digest();
  const signature = given.startsWith(prefix) ? given.slice(prefix.length) : "";
  const matches =
    isSame(signature.toLowerCase(), digest.toString("hex")) || isSame(signature, digest.toString("base64"));
  return matches ? undefined : `is not ${prefix && `"${prefix}" and `}the HMAC-SHA256 of the body, in hex or base64`;
}

/** `t=SECONDS,v1=HEX`, with a `v1` for each secret in use. */
function faultOfStripeSignature(given: string, body: Buffer, { secret }: Hmac): string | undefined {
  const pairs = given.split(",").map((pair) => pair.trim().split("="));
  const time = pairs.find(([name]) => name === "t")?.[1] ?? "";
  const expected = createHmac("sha256", secret).update(`${time}.`).update(body).digest("hex");
  if (!pairs.some(([name, value = ""]) => name === "v1" && isSame(value, expected))) {
    return "has no v1 that is the HMAC-SHA256 of its t, a dot and the body";
  }
  return Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS
    ? undefined
    : "was not made within 5 minutes of now";
}

export function requireSignature(hmac: Hmac, headers: IncomingHttpHeaders, body: Buffer): void {
  const isStripe = hmac.scheme === "stripe";
  const header = hmac.header ?? (isStripe ? "stripe-signature" : "x-signature");
  const given = headers[header];
  const check = isStripe ? faultOfStripeSignature : faultOfBodySignature;
  const fault = typeof given === "string" ? check(given, body, hmac) : "is missing";
  if (fault) throw new Problem(401, `The signature in the ${header} header ${fault}.`);
}
