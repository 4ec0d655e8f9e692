import { join, resolve } from "node:path";
import envPaths from "env-paths";

/** What `up` writes to `localFile` once it is ready. */
export interface LocalServer {
  gatewayUrl: string;
  controlUrl: string;
  token: string;
  pid: number;
}

/** The folder that `--data` names, or else `LOGICRAIL_DATA`, or else the user's data directory. */
export function dataFolder(option?: string): string {
  return resolve(option || process.env.LOGICRAIL_DATA || envPaths("logicrail", { suffix: "" }).data);
}

export const localFile = (folder: string): string => join(folder, "local.json");
