import { join } from "node:path";
import { startChild } from "../../tests/support/child.ts";
import { tempFolder } from "../../tests/support/folder.ts";
import { call } from "../../tests/support/http.ts";
import { freePort } from "../../tests/support/ports.ts";
import { until } from "../../tests/support/until.ts";
import { type Contender, GREETING, GREETING_REQUEST, peerPackage, peerProgram } from "./contender.ts";

/**
 * Restate with one partition, its fastest setting on a small machine, and the handlers that `program` serves over
 * HTTP/2 on the port it is given. Resolves to the URL under which `/SERVICE/HANDLER` calls them.
 */
export async function startRestateWith(program: string): Promise<string> {
  const binary = await peerPackage(`@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`);
  const [node, admin, ingress, handlers] = [await freePort(), await freePort(), await freePort(), await freePort()];
  const folder = tempFolder({
    "restate.toml": `
      default-num-partitions = 1
      disable-telemetry = true
      log-filter = "warn"
      bind-ip = "127.0.0.1"
      bind-port = ${node}
      advertised-host = "127.0.0.1"
      [admin]
      bind-address = "127.0.0.1:${admin}"
      [ingress]
      bind-address = "127.0.0.1:${ingress}"`,
  });
  const [server] = await Promise.all([
    startChild(binary, ["--config-file", join(folder, "restate.toml")], { cwd: folder, ready: ingress }),
    startChild(process.execPath, [program, String(handlers)], { env: { RESTATE_LOGGING: "ERROR" }, ready: handlers }),
  ]);
  await server.until(async () => {
    const json = { uri: `http://127.0.0.1:${handlers}` };
    const reply = await call(`http://127.0.0.1:${admin}/deployments`, { json }).catch(() => undefined);
    return reply && reply.status < 300;
  });
  return `http://127.0.0.1:${ingress}`;
}

export async function startRestate(): Promise<Contender> {
  const url = await startRestateWith(peerProgram("restate.js"));
  const finished = async (): Promise<number> => (await call(`${url}/greeter/count`, { json: {} })).body;
  await until(async () => (await finished()) === 0);
  return {
    name: "Restate",
    sync: { url: `${url}/greeter/greet`, body: GREETING_REQUEST, expect: GREETING },
    background: {
      target: { url: `${url}/greeter/greet/send`, body: GREETING_REQUEST, expect: { status: 202, text: "Accepted" } },
      finished,
    },
  };
}
