import { execFile } from "node:child_process";
import { userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import mysql from "mysql2/promise";
import { findProgram } from "../../../infra/toolchain/find-program.js";
import { startChild } from "../child.ts";
import { tempFolder } from "../folder.ts";
import { freePort } from "../ports.ts";
import type { Certificates } from "./certificates.ts";
import type { Database } from "./postgres.ts";

export async function startMysql(tls?: Certificates): Promise<Database> {
  const program = await findProgram("mysqld");
  const password = 's3c"r/et+123';
  const setup = `create database shop;\ncreate user app identified by '${password}';\ngrant all on *.* to app;\n`;
  const folder = tempFolder({ "setup.sql": setup, ...tls });
  const port = await freePort();
  const common = [
    ...["--no-defaults", `--user=${userInfo().username}`, `--datadir=${join(folder, "data")}`, "--skip-log-bin"],
    ...["--innodb-flush-method=nosync", "--innodb-doublewrite=off", "--innodb-flush-log-at-trx-commit=0"],
    ...["--innodb-redo-log-capacity=8M", "--performance-schema=off", "--auto-generate-certs=off"],
  ];
  await promisify(execFile)(program, [...common, "--initialize-insecure"]);
  const args = [
    ...[...common, `--port=${port}`, "--bind-address=127.0.0.1", "--socket=", "--mysqlx=off", "--local-infile=on"],
    ...[`--init-file=${join(folder, "setup.sql")}`, "--default-time-zone=+05:30"],
    ...(tls ? [`--ssl-cert=${join(folder, "cert")}`, `--ssl-key=${join(folder, "key")}`] : []),
  ];
  await startChild(program, args, { ready: /mysqld: ready for connections/ });
  const url = `mysql://app:${encodeURIComponent(password)}@127.0.0.1:${port}/shop`;
  const pool = mysql.createPool({ uri: url, connectionLimit: 1, allowPublicKeyRetrieval: true });
  return { url, port, password, query: async (sql) => (await pool.query(sql))[0] as Record<string, unknown>[] };
}
