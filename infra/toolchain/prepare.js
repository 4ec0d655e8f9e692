// Every command passes through `isPrepared`, so what only an install needs is imported late.
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { hasPackages, installPackages } from "./packages.js";
import { programs } from "./programs.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const isSupportedNode = Number.parseInt(process.versions.node, 10) >= programs.node.major;

/** Whether this process can run the product as it is. */
export const isPrepared = () => isSupportedNode && hasPackages(root);

/** @param {boolean | undefined} development */
async function prepare(development) {
  const { findProgram, InstallError } = await import("./find-program.js");
  try {
    // In a copy that npm installed, the native addons were chosen for this Node, so another Node would not help.
    if (!isSupportedNode && !existsSync(join(root, "package-lock.json"))) {
      throw new InstallError(
        `Logicrail needs Node.js ${programs.node.major} or later, and this is ${process.version}. ` +
          "Switch to one, then install Logicrail again.",
      );
    }
    const node = isSupportedNode ? process.execPath : await findProgram("node");
    const PATH = [dirname(node), join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);
    const env = { ...process.env, PATH };
    if (!hasPackages(root, { development })) await installPackages(root, env);
    return env;
  } catch (error) {
    if (!(error instanceof InstallError)) throw error;
    console.error(error.message);
    return process.exit(1);
  }
}

/**
 * Installs what is missing, runs a command in place of this process, and ends as the command ends.
 * @param {string} command
 * @param {string[]} args
 * @param {{ development?: boolean, tied?: boolean }} options A tied command gets a channel that closes with this process.
 */
export async function runPrepared(command, args, { development, tied }) {
  const env = await prepare(development);
  const { spawn } = await import("node:child_process");
  const child = spawn(command, args, { env, stdio: tied ? [0, 1, 2, "ipc"] : "inherit" });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]))
    process.on(signal, () => child.kill(signal));
  child.on("exit", (code, signal) => {
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
    process.exitCode = code ?? 1;
  });
}
