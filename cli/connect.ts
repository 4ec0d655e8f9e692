import { existsSync, readFileSync } from "node:fs";
import { Problem } from "../shared/model/problem.ts";
import { type Api, createApi, type Server } from "./api.ts";
import { usageProblem } from "./exit.ts";
import { dataFolder, type LocalServer, localFile } from "./local.ts";
import { LOCAL, readServers, serverNamed } from "./saved-servers.ts";

/** The options that cli/main.ts adds to every command that talks to a server. */
export interface ServerOptions {
  json?: boolean;
  url?: string;
  token?: string;
  server?: string;
  data?: string;
}

export function controlUrlOf(text: string): string {
  const url = URL.parse(text.trim());
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    throw usageProblem(`"${text}" is no server's URL; expected one such as http://127.0.0.1:7401`);
  return url.origin + url.pathname.replace(/\/+(api\/v1\/*)?$/, "");
}

function readLocal(folder?: string): Server | undefined {
  const file = localFile(dataFolder(folder));
  if (!existsSync(file)) return undefined;
  const { controlUrl: url, token }: LocalServer = JSON.parse(readFileSync(file, "utf8"));
  return { url, token };
}

/** A stored token goes only to the server that it was stored for. */
function findServer({ url, token, server, data }: ServerOptions): Server {
  const { LOGICRAIL_URL, LOGICRAIL_TOKEN, LOGICRAIL_SERVER, LOGICRAIL_DATA } = process.env;
  const givenUrl = url || (server || data ? undefined : LOGICRAIL_URL);
  if (givenUrl) {
    const base = controlUrlOf(givenUrl);
    return {
      url: base,
      token:
        token ||
        LOGICRAIL_TOKEN ||
        [...readServers().servers, readLocal(data)].find((each) => each?.url === base)?.token,
    };
  }
  const name = server || (data ? LOCAL : LOGICRAIL_SERVER || (LOGICRAIL_DATA ? LOCAL : readServers().current));
  if (name !== LOCAL) {
    const saved = serverNamed(readServers(), name);
    return { url: saved.url, token: token || saved.token };
  }
  const local = readLocal(data);
  if (local) return { url: local.url, token: token || LOGICRAIL_TOKEN || local.token };
  throw new Problem(
    503,
    `No server is running in ${dataFolder(data)}. Start one with \`logicrail up\`, or name one with --url`,
  );
}

export const connect = (options: ServerOptions): Api => createApi(findServer(options));
