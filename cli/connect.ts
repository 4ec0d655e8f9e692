import { existsSync, readFileSync } from "node:fs";
import { Problem } from "../shared/model/problem.ts";
import { type Api, createApi } from "./api.ts";
import { dataFolder, type LocalServer, localFile } from "./local.ts";

/** The options that cli/main.ts adds to every command that talks to a server. */
export interface ServerOptions {
  json?: boolean;
  url?: string;
  token?: string;
  server?: string;
  data?: string;
}

export function connect(options: ServerOptions): Api {
  const url = options.url || process.env.LOGICRAIL_URL;
  const token = options.token || process.env.LOGICRAIL_TOKEN;
  if (url) return createApi({ url, token });
  const file = localFile(dataFolder(options.data));
  if (!existsSync(file)) {
    throw new Problem(
      503,
      `No server found: ${file} does not exist. Start one with \`logicrail up\`, or name one with --url`,
    );
  }
  const local: LocalServer = JSON.parse(readFileSync(file, "utf8"));
  return createApi({ url: local.controlUrl, token: token || local.token });
}
