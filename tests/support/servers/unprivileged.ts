import { chmodSync, chownSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Files, tempFolder } from "../folder.ts";

const NOBODY = 65_534;

/** Spawn options for a server that will not run as root. */
export const UNPRIVILEGED: { uid?: number; gid?: number } =
  process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

/** A temporary folder that is such a server's own, with files that only it can read. */
export function unprivilegedFolder(files: Files = {}): string {
  const folder = tempFolder(files);
  for (const entry of ["", ...readdirSync(folder, { recursive: true, encoding: "utf8" })]) {
    chmodSync(join(folder, entry), entry in files ? 0o600 : 0o700);
    if (UNPRIVILEGED.uid) chownSync(join(folder, entry), NOBODY, NOBODY);
  }
  return folder;
}
