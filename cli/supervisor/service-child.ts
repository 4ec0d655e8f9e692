import { fileURLToPath } from "node:url";
import { answerWith, ask, type Message, type Reporter } from "./channel.ts";
import type { Launch } from "./keep-running.ts";
import type { ServiceName } from "./services.ts";
import { spawnTethered } from "./tether.ts";

const MAIN = fileURLToPath(new URL("child-main.ts", import.meta.url));

// Silence is counted in questions and not in seconds, so that a machine that slept does not look like a child that hangs.
const ASK_EVERY_MS = 5_000;
const UNANSWERED_LIMIT = 12;

export interface ServiceChildOptions {
  name: string;
  services: ServiceName[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The supervisor's report, which the child serves on the control port. */
  report: Reporter;
}

export function launchServices({ name, services, cwd, env, report }: ServiceChildOptions): Launch {
  const args = [...process.execArgv, MAIN, name, ...services];
  const child = spawnTethered(process.execPath, args, { cwd, env, stdout: "inherit", ipc: true });
  const ready = Promise.withResolvers<void>();
  let complaint: string | undefined;
  let unanswered = 0;
  answerWith(child, report);
  child.on("message", (message: Message) => {
    unanswered = 0;
    if (message.type === "ready") ready.resolve();
    if (message.type === "failed") complaint = message.cause;
  });

  ready.promise.then(() => {
    const watchdog = setInterval(() => {
      if (unanswered++ < UNANSWERED_LIMIT) return void ask(child, false);
      complaint = `${name} did not answer for ${(ASK_EVERY_MS * UNANSWERED_LIMIT) / 1000} s, and was killed`;
      child.kill("SIGKILL");
    }, ASK_EVERY_MS);
    child.once("close", () => clearInterval(watchdog));
  });
  return { process: child, ready: ready.promise, complaint: () => complaint };
}
