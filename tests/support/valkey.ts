import { valkeyArguments } from "../../cli/supervisor/valkey.ts";
import { findProgram } from "../../infra/toolchain/find-program.js";
import { type Child, startChild } from "./child.ts";
import { tempFolder } from "./folder.ts";
import { freePort } from "./ports.ts";

export interface Valkey {
  url: string;
  port: number;
  /** The running server; another one after `start`. */
  child: Child;
  /** Starts it again after `stop`, with the same port and data. */
  start(): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Its data survive a kill, but are not synced to disk. `config` lies over that: `{ maxmemory: "10mb" }`. */
export async function startValkey(config: Record<string, string | number> = {}): Promise<Valkey> {
  const program = await findProgram("valkey-server");
  const port = await freePort();
  const all = { port, bind: "127.0.0.1", dir: tempFolder(), save: "", appendonly: "yes", appendfsync: "no", ...config };
  const args = valkeyArguments(all);
  const launch = (): Promise<Child> => startChild(program, args, { ready: /Ready to accept connections/ });
  const valkey: Valkey = {
    url: `redis://127.0.0.1:${port}`,
    port,
    child: await launch(),
    async start() {
      valkey.child = await launch();
    },
    async stop(signal = "SIGKILL") {
      await valkey.child.stop(signal);
    },
  };
  return valkey;
}
