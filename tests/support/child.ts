import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { atEnd } from "./cleanup.ts";
import { isListening } from "./ports.ts";
import { until } from "./until.ts";

const KEPT_CHARACTERS = 4_000_000;

export interface Child {
  process: ChildProcess;
  pid: number;
  /** Standard output and error so far, interleaved. */
  output(): string;
  /** The exit code, or the name of the signal that ended it. */
  exited: Promise<number | string>;
  /** Like `until`, but fails with the child's output as soon as the child ends. */
  until: typeof until;
  /** Signals it and waits for its end. */
  stop(signal?: NodeJS.Signals): Promise<number | string>;
}

export interface ChildOptions extends SpawnOptions {
  /** It has started once it prints this pattern, or listens on this loopback port. */
  ready?: RegExp | number;
}

/** `env` lies over this process's. Whatever still runs when the test file ends is killed, with its own children. */
export async function startChild(command: string, args: string[], options: ChildOptions = {}): Promise<Child> {
  const { ready, env, ...rest } = options;
  const running = spawn(command, args, { detached: true, ...rest, env: { ...process.env, ...env } });
  let output = "";
  let ended = false;
  for (const stream of [running.stdout, running.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (output.length > 2 * KEPT_CHARACTERS) output = output.slice(-KEPT_CHARACTERS);
    });
  }
  const exited = new Promise<number | string>((resolve) => {
    running.once("close", (code, signal) => {
      ended = true;
      resolve(code ?? String(signal));
    });
  });
  await new Promise((resolve, reject) => running.once("spawn", resolve).once("error", reject));
  const pid = running.pid as number;
  atEnd(() => {
    try {
      if (!ended) process.kill(-pid, "SIGKILL");
    } catch {
      // It ended a moment ago.
    }
  });

  const child: Child = {
    process: running,
    pid,
    exited,
    output: () => output,
    until: (check, timeoutMs) =>
      until(async () => {
        const hadEnded = ended;
        const value = await check();
        if (!value && hadEnded) throw new Error(`it ended with ${await exited}`);
        return value;
      }, timeoutMs).catch((cause: Error) => {
        throw new Error(`Waiting for ${command}: ${cause.message}\n${output.slice(-8000)}`, { cause });
      }),
    stop(signal = "SIGTERM") {
      running.kill(signal);
      running.kill("SIGCONT");
      return exited;
    },
  };
  if (ready) await child.until(() => (typeof ready === "number" ? isListening(ready) : ready.test(output)), 120_000);
  return child;
}
