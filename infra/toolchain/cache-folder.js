import { homedir } from "node:os";
import { join } from "node:path";

/** Holds the programs that were installed for this user, and compiled code. */
export function cacheFolder() {
  if (process.env.LOGICRAIL_TOOLCHAIN) return process.env.LOGICRAIL_TOOLCHAIN;
  // Servers such as PostgreSQL refuse to run as root, and no other user can read root's home.
  if (process.getuid?.() === 0) return "/var/cache/logicrail";
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "logicrail");
}
