import type { AgentContext } from "../host-half.ts";
import { type Lazy, lazily } from "../lazily.ts";
import type { ResolvedAgent } from "../resolve.ts";
import { parseServerUrl } from "../server-url.ts";
import { tlsOptionsOf } from "../tls.ts";
import { hostKeysOf } from "./host-key.ts";
import { openLocalStore } from "./local.ts";
import type { FileStore } from "./store.ts";

const SCHEMES = { s3: 443, sftp: 22, ftp: 21, ftps: 21 };

/** Throws at once if the configuration cannot work. The driver is loaded, and connects, only when it is used. */
export function openStore(agent: ResolvedAgent<"files">, context: AgentContext): Lazy<FileStore> {
  const { config } = agent;
  if (/^\s*file:/i.test(config.url)) {
    const store = openLocalStore(config.url.trim(), context.settings.filesRoot);
    return lazily(async () => store);
  }
  const server = parseServerUrl(config, { schemes: SCHEMES, parameters: [] });
  const tls = tlsOptionsOf(config);
  if (server.scheme === "s3") {
    if (config.endpoint)
      parseServerUrl({ url: config.endpoint }, { schemes: { https: 443, http: 80 }, key: "endpoint" });
    if (!server.username !== !server.password)
      throw new Error("username (the access key) and password (its secret) go together");
    return lazily(async () => (await import("./s3.ts")).openS3Store(server, config, tls, context));
  }
  if (server.scheme === "sftp") {
    if (!server.username) throw new Error("SFTP needs a user, as in sftp://USER@HOST/FOLDER");
    if (!server.password && !config.privateKey) throw new Error("SFTP needs a privateKey or a password");
    const hostKeys = hostKeysOf(config.hostKey);
    return lazily(async () => (await import("./sftp.ts")).openSftpStore(server, config, hostKeys, context.reach));
  }
  return lazily(async () => (await import("./ftp.ts")).openFtpStore(server, config, tls, context.reach));
}
