import { startChild } from "../../tests/support/child.ts";
import { tempFolder } from "../../tests/support/folder.ts";
import { freePort } from "../../tests/support/ports.ts";
import { type Contender, GREETING, GREETING_REQUEST, peerPackage } from "./contender.ts";

const CHAIN = [
  { type: "http in", method: "post", url: "/greet" },
  { type: "function", outputs: 1, func: 'msg.greeting = "Hello, " + (msg.payload.name ?? "World") + "!"; return msg;' },
  { type: "function", outputs: 1, func: "msg.payload = { message: msg.greeting }; return msg;" },
  { type: "http response" },
];

export async function startNodeRed(): Promise<Contender> {
  const port = await freePort();
  const nodes = CHAIN.map((node, at) => ({ ...node, id: `n${at}`, z: "flow", wires: at < 3 ? [[`n${at + 1}`]] : [] }));
  const settings = {
    uiHost: "127.0.0.1",
    uiPort: port,
    flowFile: "flows.json",
    httpAdminRoot: false,
    credentialSecret: false,
    telemetry: { enabled: false, updateNotification: false },
  };
  const folder = tempFolder({
    "flows.json": JSON.stringify([{ id: "flow", type: "tab" }, ...nodes]),
    "settings.js": `module.exports = ${JSON.stringify(settings)}`,
  });
  await startChild(process.execPath, [await peerPackage("node-red/red.js"), "--userDir", folder], {
    ready: /Started flows/,
  });
  return {
    name: "Node-RED",
    sync: { url: `http://127.0.0.1:${port}/greet`, body: GREETING_REQUEST, expect: GREETING },
  };
}
