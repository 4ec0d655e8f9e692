import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { withLock } from "../../infra/toolchain/lock.js";
import { Problem } from "../../shared/model/problem.ts";
import { type LocalServer, localFile } from "../local.ts";

const SOCKET = "up.sock";

async function isHeld(): Promise<boolean> {
  const socket = connect(SOCKET);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    if (["ENOENT", "ECONNREFUSED"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  } finally {
    socket.destroy();
  }
}

function describeHolder(folder: string): string {
  if (!existsSync(localFile(folder))) return "which is starting or stopping";
  const { pid, controlUrl }: LocalServer = JSON.parse(readFileSync(localFile(folder), "utf8"));
  return `process ${pid} at ${controlUrl}`;
}

/**
 * Takes a data folder for as long as this process lives. The lock is a listening socket, which the system releases
 * however the process ends; a pid in a file may belong to a stranger after a reboot. A socket's path must be short, so
 * the folder becomes the working directory.
 */
export async function lockDataFolder(folder: string): Promise<void> {
  process.chdir(folder);
  await withLock("up.lock", async () => {
    if (await isHeld()) {
      throw new Problem(
        409,
        `${folder} is in use by another \`logicrail up\`, ${describeHolder(folder)}. ` +
          "Stop that one, or choose another folder with --data.",
      );
    }
    rmSync(SOCKET, { force: true });
    const server = createServer((socket) => socket.destroy()).unref();
    await once(server.listen(SOCKET), "listening");
  });
}
