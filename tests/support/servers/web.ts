import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createSecureServer, type ServerOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export type WebRequest = IncomingMessage & { body: Buffer };

export interface Web {
  url: string;
  port: number;
  /** Every request so far. */
  seen: WebRequest[];
}

/** `handle` gets each request with its body read. What it returns, if anything, is sent as JSON. */
export async function startWeb(
  handle: (request: WebRequest, response: ServerResponse) => unknown,
  tls?: ServerOptions,
): Promise<Web> {
  const seen: WebRequest[] = [];
  async function listener(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const request = Object.assign(incoming, { body: await buffer(incoming).catch(() => Buffer.alloc(0)) });
    seen.push(request);
    const value = await handle(request, response);
    if (value === undefined || response.headersSent) return;
    response.setHeader("content-type", "application/json").end(JSON.stringify(value));
  }
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address() as AddressInfo;
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${port}`, port, seen };
}
