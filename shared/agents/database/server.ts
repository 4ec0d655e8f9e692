import type { Dialect } from "../../lineage/tables.ts";
import type { ResolvedAgent } from "../resolve.ts";
import { parseServerUrl } from "../server-url.ts";
import { tlsOptionsOf } from "../tls.ts";
import type { DatabaseServer } from "./driver.ts";

const TLS_PARAMETERS = ["sslmode", "ssl-mode", "ssl"];
const WITHOUT_TLS = /^(disabled?|false)$/i;
const WITH_TLS = /^(required?|verify[-_](ca|full|identity)|true)$/i;

/**
 * No driver sees the URL, because they take parameters that read this machine's files or open its Unix sockets.
 * TLS is on, and verified, unless the server is on loopback or the URL turns it off.
 */
export function databaseServerOf(config: ResolvedAgent<"database">["config"]): DatabaseServer & { dialect: Dialect } {
  const server = parseServerUrl(config, {
    schemes: { postgres: 5432, postgresql: 5432, mysql: 3306, mariadb: 3306 },
    parameters: [...TLS_PARAMETERS, "application_name", "options", "channel_binding"],
  });
  const { username, scheme, url, path } = server;
  if (!username) throw new Error(`url needs a user, as in ${scheme}://USER:PASSWORD@HOST/DATABASE`);
  const mode = TLS_PARAMETERS.map((name) => url.searchParams.get(name)).find(Boolean);
  if (mode && !WITH_TLS.test(mode) && !WITHOUT_TLS.test(mode)) {
    throw new Error("sslmode must be verify-full (require means the same) or disable");
  }
  const hasTls = mode ? WITH_TLS.test(mode) : !server.isLoopback || Boolean(config.ca ?? config.cert);
  return {
    ...server,
    username,
    dialect: scheme.startsWith("postgres") ? "postgres" : "mysql",
    database: path.slice(1) || undefined,
    tls: hasTls ? tlsOptionsOf(config) : undefined,
  };
}
