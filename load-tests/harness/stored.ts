import type { Client } from "../../tests/support/client.ts";

/** The `total` of a list in the control API, such as `/events?project=hello`. */
export async function totalOf(client: Client, path: string): Promise<number> {
  const { status, body, text } = await client.api(`${path}${path.includes("?") ? "&" : "?"}limit=1`);
  if (status !== 200) throw new Error(`${path} answered ${status}: ${text}`);
  return body.total;
}
