import { execFile } from "node:child_process";
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { findProgram } from "../../../infra/toolchain/find-program.js";
import { startChild } from "../child.ts";
import { atEnd } from "../cleanup.ts";
import { freePort } from "../ports.ts";
import type { Certificates } from "./certificates.ts";
import { UNPRIVILEGED, unprivilegedFolder } from "./unprivileged.ts";

export interface Database {
  url: string;
  port: number;
  password: string;
  /** Runs a statement outside the product. */
  query(sql: string): Promise<Record<string, unknown>[]>;
}

export async function startPostgres(tls?: Certificates): Promise<Database> {
  const program = realpathSync(await findProgram("postgres"));
  const password = 's3c"r/et+123';
  const cwd = unprivilegedFolder({ password, ...tls });
  const port = await freePort();
  const init = [
    "-D",
    "data",
    "-U",
    "app",
    "--pwfile=password",
    "-A",
    "scram-sha-256",
    "-E",
    "UTF8",
    "--locale=C",
    "--no-sync",
  ];
  await promisify(execFile)(join(dirname(program), "initdb"), init, { cwd, ...UNPRIVILEGED });
  const settings = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    fsync: "off",
    max_connections: 200,
    // Not UTC, so that tests notice a session that relies on the server's zone.
    timezone: "Asia/Kolkata",
    ...(tls && { ssl: "on", ssl_cert_file: join(cwd, "cert"), ssl_key_file: join(cwd, "key") }),
  };
  const args = ["-D", "data", ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)];
  const child = await startChild(program, args, {
    cwd,
    ...UNPRIVILEGED,
    env: { LC_ALL: "C" },
    ready: /ready to accept connections/,
  });
  const url = `postgres://app:${encodeURIComponent(password)}@127.0.0.1:${port}/postgres`;
  const pool = new pg.Pool({ connectionString: url, max: 1, allowExitOnIdle: true }).on("error", () => {});
  atEnd(() => void child.process.kill("SIGQUIT"));
  return { url, port, password, query: async (sql) => (await pool.query(sql)).rows };
}
