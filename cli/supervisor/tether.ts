import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";

// The shell leaves a watcher behind and becomes the program. The watcher reads a pipe whose other end only this process
// holds, and kills the process group when that end closes.
const WATCH_THEN_RUN = '(trap "" INT TERM; read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-';

export interface TetherOptions extends Pick<SpawnOptions, "cwd" | "env"> {
  stdout: "pipe" | "inherit";
  ipc?: boolean;
}

/**
 * Starts a program that cannot outlive this process, however this one ends, and whose own children cannot outlive it.
 * It has its own process group, so Ctrl-C reaches only the supervisor, which then stops its children in order.
 */
export function spawnTethered(command: string, args: string[], { stdout, ipc, ...rest }: TetherOptions): ChildProcess {
  const child = spawn("/bin/sh", ["-c", WATCH_THEN_RUN, "logicrail-tether", command, ...args], {
    ...rest,
    detached: true,
    serialization: "advanced",
    stdio: ["ignore", stdout, "inherit", "pipe", ...(ipc ? (["ipc"] as const) : [])],
  });
  child.once("exit", () => child.stdio[3]?.destroy());
  return child;
}
