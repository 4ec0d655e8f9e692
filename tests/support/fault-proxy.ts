import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/**
 * `pass`: forwards both ways. `refuse`: resets every new connection. `stall`: holds bytes back until the mode changes.
 * `lose-replies`: the server gets requests, but what it sends is thrown away.
 */
export type ProxyMode = "pass" | "refuse" | "stall" | "lose-replies";

export interface FaultProxy {
  port: number;
  setMode(mode: ProxyMode): void;
  /** Resets the connections that are open now. */
  cut(): void;
  close(): Promise<void>;
}

/** A TCP proxy in front of a loopback port or a Unix socket. */
export async function startFaultProxy(target: number | string): Promise<FaultProxy> {
  const sockets = new Set<Socket>();
  let mode: ProxyMode = "pass";

  function forward(from: Socket, to: Socket, isReply: boolean): void {
    sockets.add(from.setNoDelay());
    from.on("data", (chunk) => {
      if (isReply && mode === "lose-replies") return;
      if (!to.write(chunk)) from.pause();
    });
    if (mode === "stall") from.pause();
    to.on("drain", () => mode === "stall" || from.resume());
    from.on("error", () => to.destroy());
    from.on("close", () => {
      sockets.delete(from);
      to.end();
    });
  }

  const server = createServer((client) => {
    if (mode === "refuse") return void client.resetAndDestroy();
    const upstream = typeof target === "number" ? connect(target, "127.0.0.1") : connect(target);
    forward(client, upstream, false);
    forward(upstream, client, true);
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");

  const cut = (): void => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: (server.address() as AddressInfo).port,
    cut,
    setMode(next) {
      mode = next;
      for (const socket of sockets) socket[mode === "stall" ? "pause" : "resume"]();
    },
    async close() {
      cut();
      await once(server.close(), "close");
    },
  };
}
