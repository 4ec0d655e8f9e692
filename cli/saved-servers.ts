import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import envPaths from "env-paths";
import { Problem } from "../shared/model/problem.ts";
import { usageProblem } from "./exit.ts";

const FORMAT = 1;

/** Names the server that `up` runs on this machine. */
export const LOCAL = "local";

export interface SavedServer {
  name: string;
  url: string;
  token: string;
  user: string;
}

export interface SavedServers {
  current: string;
  servers: SavedServer[];
}

const fileOf = (): string =>
  join(process.env.LOGICRAIL_CONFIG || envPaths("logicrail", { suffix: "" }).config, "servers.json");

export function readServers(): SavedServers {
  const file = fileOf();
  if (!existsSync(file)) return { current: LOCAL, servers: [] };
  try {
    const { format, current, servers } = JSON.parse(readFileSync(file, "utf8"));
    if (format > FORMAT) throw new Problem(409, `${file} was written by a newer Logicrail. Upgrade Logicrail.`);
    return { current, servers: [...servers] };
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
    throw new Problem(409, `${file} is damaged. Delete it and sign in again with \`logicrail login\`.`);
  }
}

export function writeServers(saved: SavedServers): void {
  const file = fileOf();
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.${process.pid}`, `${JSON.stringify({ format: FORMAT, ...saved }, null, 2)}\n`, {
    mode: 0o600,
  });
  renameSync(`${file}.${process.pid}`, file);
}

export function serverNamed({ servers }: SavedServers, name: string): SavedServer {
  const server = servers.find((each) => each.name === name);
  if (server) return server;
  throw usageProblem(
    `No server is saved as "${name}". There are: ${[LOCAL, ...servers.map((each) => each.name)].join(", ")}`,
  );
}
