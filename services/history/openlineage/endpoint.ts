import { Agent, request } from "undici";
import type { Settings } from "../../../shared/service/settings.ts";

const TIMEOUT_MS = 15_000;
/** The endpoint objects to this event, so sending it again would hold up all others for good. */
const REFUSALS = [400, 413, 422];

export interface Endpoint {
  /** Resolves to the endpoint's reason if it will never take the event. Rejects if it may later. */
  send(event: object): Promise<string | undefined>;
  /** Also ends what is being sent. */
  close(): Promise<void>;
}

export function openEndpoint({ openlineageUrl, openlineageToken }: Settings): Endpoint {
  const url = new URL(String(openlineageUrl));
  if (url.pathname === "/") url.pathname = "/api/v1/lineage";
  const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const authorization = openlineageToken ? `Bearer ${openlineageToken}` : login ? `Basic ${login}` : undefined;
  const headers = { "content-type": "application/json", authorization };
  const dispatcher = new Agent();

  return {
    async send(event) {
      const body = JSON.stringify(event);
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const reply = await request(url, { method: "POST", headers, body, dispatcher, signal });
      const answer = `it answered ${reply.statusCode} ${(await reply.body.text()).slice(0, 300)}`.trim();
      if (reply.statusCode < 300) return undefined;
      if (REFUSALS.includes(reply.statusCode)) return answer;
      throw new Error(answer);
    },
    close: () => dispatcher.destroy(),
  };
}
