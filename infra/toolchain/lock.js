import { readlinkSync, rmSync, symlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** @param {number} pid */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === "EPERM";
  }
}

/**
 * Runs `work` while no other process runs work under the same lock. The lock is a symbolic link to its holder's pid,
 * since a link gets its name and its content in one step.
 * @template T
 * @param {string} path
 * @param {() => T | Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withLock(path, work) {
  for (;;) {
    try {
      symlinkSync(String(process.pid), path);
      break;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EEXIST") throw error;
    }
    await sleep(100 + Math.random() * 200);
    try {
      if (!isRunning(Number(readlinkSync(path)))) rmSync(path);
    } catch {
      // Its holder has just released it.
    }
  }
  try {
    return await work();
  } finally {
    rmSync(path, { force: true });
  }
}
