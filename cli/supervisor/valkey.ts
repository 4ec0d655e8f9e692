import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { Logger } from "pino";
import type { Launch } from "./keep-running.ts";
import { spawnTethered } from "./tether.ts";

/** Only what Redis 7 also accepts. */
export const VALKEY_CONFIG = {
  // No reply leaves before its write is on disk, during a rewrite of the log too.
  appendonly: "yes",
  appendfsync: "always",
  "no-appendfsync-on-rewrite": "no",
  save: "",
  // Under load the log is rewritten every few seconds, and that should take little CPU.
  rdbcompression: "no",
  "maxmemory-policy": "noeviction",
  // Results travel as messages, and the default of 32 MB would cut a gateway off for a few large ones.
  "client-output-buffer-limit": "pubsub 1gb 0 0",
  // A backup takes its snapshot as a replica would, and history stands still until it has it.
  "repl-diskless-sync": "yes",
  "repl-diskless-sync-delay": 0,
  "repl-backlog-ttl": 10,
  "latency-tracking": "no",
};

export const valkeyArguments = (config: Record<string, string | number>): string[] =>
  Object.entries(config).flatMap(([name, value]) => [`--${name}`, String(value)]);

const LOG_LINE = /^\d+:\w \d+ \w+ \d+ [\d:.]+ (.) (.*)$/;
/** Advice on tuning the kernel, printed as a warning at every start. */
const ADVICE = /^WARNING/;

export interface ValkeyOptions {
  program: string;
  folder: string;
  socket: string;
  log: Logger;
}

export function launchValkey({ program, folder, socket, log }: ValkeyOptions): Launch {
  const args = valkeyArguments({ ...VALKEY_CONFIG, port: 0, unixsocket: socket, unixsocketperm: 600 });
  // It refuses to start if the user's locale is not installed.
  const child = spawnTethered(program, args, { cwd: folder, env: { LC_ALL: "C" }, stdout: "pipe" });
  const ready = Promise.withResolvers<void>();
  let warnings: string[] = [];
  createInterface(child.stdout as Readable).on("line", (line) => {
    if (!line.trim()) return;
    // Only its longer complaints have lines with no prefix.
    const [, mark = "#", text = line] = LOG_LINE.exec(line) ?? [];
    if (/ready to accept connections/i.test(text)) ready.resolve();
    const isWarning = mark === "#" && !ADVICE.test(text);
    warnings = isWarning ? [...warnings.slice(-4), text] : [];
    log[isWarning ? "warn" : "debug"]({ child: "valkey" }, text);
  });
  return {
    process: child,
    ready: ready.promise,
    complaint: () => (warnings.length > 0 ? `Valkey, in ${folder}: ${warnings.join(" ")}` : undefined),
  };
}
