import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../../infra/toolchain/find-program.js";
import { startChild } from "../child.ts";
import { tempFolder, writeFiles } from "../folder.ts";
import { freePort } from "../ports.ts";
import type { Certificates } from "./certificates.ts";

export interface Ftp {
  /** A files agent whose root is `folder`. */
  agent: { type: "files"; url: string; ca?: string };
  folder: string;
  port: number;
}

/** vsftpd, as the user who runs the tests. With `tls` it takes nothing but FTPS. */
export async function startFtp(tls?: Certificates): Promise<Ftp> {
  const program = await findProgram("vsftpd");
  const password = 's3c"r/et+123';
  const home = tempFolder({ passwords: `${password}\n`, ...tls });
  const folder = join(home, "root");
  mkdirSync(folder);
  const port = await freePort();
  const yes = ["listen", "run_as_launching_user", "anonymous_enable", "secure_email_list_enable", "write_enable"];
  yes.push("anon_upload_enable", "anon_mkdir_write_enable", "anon_other_write_enable");
  if (tls) yes.push("ssl_enable", "allow_anon_ssl", "force_anon_logins_ssl", "force_anon_data_ssl");
  const no = ["anon_world_readable_only", "seccomp_sandbox", "isolate", "isolate_network"];
  const settings = [
    ...[...yes.map((name) => `${name}=YES`), ...no.map((name) => `${name}=NO`), "delay_failed_login=0"],
    ...[
      "listen_address=127.0.0.1",
      `listen_port=${port}`,
      `anon_root=${home}`,
      `email_password_file=${home}/passwords`,
    ],
    ...[`rsa_cert_file=${home}/cert`, `rsa_private_key_file=${home}/key`, "ssl_ciphers=HIGH"],
  ];
  writeFiles(home, { "vsftpd.conf": `${settings.join("\n")}\n` });
  await startChild(program, [join(home, "vsftpd.conf")], { cwd: home, ready: port });
  const url = `${tls ? "ftps" : "ftp"}://anonymous:${encodeURIComponent(password)}@127.0.0.1:${port}/root`;
  return { agent: { type: "files", url, ...(tls && { ca: tls.ca }) }, folder, port };
}
