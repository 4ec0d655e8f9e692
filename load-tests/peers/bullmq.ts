import { VALKEY_CONFIG } from "../../cli/supervisor/valkey.ts";
import { startChild } from "../../tests/support/child.ts";
import { call } from "../../tests/support/http.ts";
import { freePort } from "../../tests/support/ports.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { type Contender, GREETING, GREETING_REQUEST, peerProgram } from "./contender.ts";

export async function startBullmq(): Promise<Contender> {
  const valkey = await startValkey(VALKEY_CONFIG);
  const port = await freePort();
  await startChild(process.execPath, [peerProgram("bullmq.js"), String(port), String(valkey.port)], { ready: port });
  const url = `http://127.0.0.1:${port}`;
  return {
    name: "BullMQ",
    sync: { url: `${url}/greet`, body: GREETING_REQUEST, expect: GREETING },
    background: {
      target: { url: `${url}/send`, body: GREETING_REQUEST, expect: { status: 202, text: '"id"' } },
      finished: async () => (await call(`${url}/count`)).body,
    },
  };
}
