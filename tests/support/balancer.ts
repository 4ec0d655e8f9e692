import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";

/** Like a Kubernetes Service: gives each connection to the next of these loopback ports that listens. Resolves to its URL. */
export async function startBalancer(ports: number[]): Promise<string> {
  let turn = 0;
  const server = createServer({ noDelay: true }, async (client) => {
    client.on("error", () => {});
    const first = turn++;
    for (let tries = 0; tries < ports.length; tries++) {
      const upstream = connect({
        port: ports[(first + tries) % ports.length] as number,
        host: "127.0.0.1",
        noDelay: true,
      });
      if (await once(upstream, "connect").catch(() => false)) return void pipeline(client, upstream, client, () => {});
    }
    client.resetAndDestroy();
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
