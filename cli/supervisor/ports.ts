import { once } from "node:events";
import { type AddressInfo, createServer, isIPv6, type Server } from "node:net";
import { Problem } from "../../shared/model/problem.ts";
import type { Settings } from "../../shared/service/settings.ts";

type Ports = Pick<Settings, "port" | "controlPort">;

const NAMES = { port: "the gateway (--port)", controlPort: "the control API (--control-port)" };

/** Where a program on this machine reaches a server that listens on `host`. */
export function urlOf(host: string, port: number): string {
  const address = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
  return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
}

/** Checks that the ports are free and replaces each 0, so that a child that starts again listens where it did before. */
export async function choosePorts({ host, ...wanted }: Ports & { host: string }): Promise<Ports> {
  const probes: Server[] = [];
  async function probe(key: keyof Ports): Promise<number> {
    const server = createServer((socket) => socket.destroy());
    try {
      await once(server.listen(wanted[key], host), "listening");
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const cause = code === "EADDRINUSE" ? "is in use" : `cannot be opened (${message})`;
      throw new Problem(
        409,
        `Port ${wanted[key]} on ${host}, for ${NAMES[key]}, ${cause}. Choose another, or 0 for any free one.`,
      );
    }
    probes.push(server);
    return (server.address() as AddressInfo).port;
  }
  try {
    return { port: await probe("port"), controlPort: await probe("controlPort") };
  } finally {
    await Promise.all(probes.map((server) => once(server.close(), "close")));
  }
}
