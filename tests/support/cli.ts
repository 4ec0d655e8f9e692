import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { atEnd } from "./cleanup.ts";

export const ROOT = join(import.meta.dirname, "..", "..");
export const BIN = join(ROOT, "bin", "logicrail");

export type Environment = Record<string, string | undefined>;

/** Keeps the settings of whoever runs the tests away from what the tests start. */
export const WITHOUT_SETTINGS: Environment = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => name.startsWith("LOGICRAIL_") && name !== "LOGICRAIL_TOOLCHAIN")
    .map((name) => [name, undefined]),
);

export interface CliOptions {
  input?: string | Uint8Array;
  cwd?: string;
  env?: Environment;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs `logicrail ARGS…` to its end. */
export async function runCli(args: string[], { input, cwd, env }: CliOptions = {}): Promise<CliResult> {
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd,
    env: { ...process.env, ...WITHOUT_SETTINGS, FORCE_COLOR: undefined, NO_COLOR: "1", ...env },
  });
  atEnd(() => child.kill("SIGKILL"));
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}
