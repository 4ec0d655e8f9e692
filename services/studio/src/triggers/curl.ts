export interface Route {
  method: string;
  path: string;
  auth: string | { hmac: { header?: string; prefix: string; scheme: string } };
}

/** A shell reads everything between single quotes as plain text. */
const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export function curlLine(gatewayUrl: string, { method, path, auth }: Route): string {
  const segments = path.split("/").map((part) => (part.startsWith(":") ? part.slice(1).toUpperCase() : part));
  const url = gatewayUrl.replace(/\/$/, "") + segments.map(encodeURIComponent).join("/");
  const parts = [`curl ${method === "HEAD" ? "--head" : `-X ${method}`} ${quoted(url)}`];
  if (auth === "key") parts.push('-H "Authorization: Bearer $LOGICRAIL_KEY"');
  if (typeof auth === "object") {
    const { header = auth.hmac.scheme === "stripe" ? "stripe-signature" : "x-signature", prefix } = auth.hmac;
    parts.push(`-H ${quoted(`${header}: ${prefix}`)}"$SIGNATURE"`);
  }
  if (["POST", "PUT", "PATCH"].includes(method)) parts.push("-H 'Content-Type: application/json'", "-d '{}'");
  return parts.join(" \\\n  ");
}
