import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { findProgram } from "../../../infra/toolchain/find-program.js";
import { startChild } from "../child.ts";
import { tempFolder } from "../folder.ts";
import { freePort } from "../ports.ts";

export interface Ssh {
  /** A files agent whose root is `folder`. */
  agent: { type: "files"; url: string; privateKey: string; hostKey: string };
  folder: string;
  port: number;
  /** The public half of the server's second host key, which clients do not prefer. */
  otherHostKey: string;
}

/** OpenSSH, serving only SFTP, to the user who runs the tests and only with a key made for this run. */
export async function startSsh(): Promise<Ssh> {
  const sshd = await findProgram("sshd");
  const keygen = join(dirname(sshd), "../bin/ssh-keygen");
  const keys = tempFolder();
  for (const [name, type] of Object.entries({ host: "ed25519", other: "ecdsa", user: "ed25519" })) {
    execFileSync(keygen, ["-q", "-t", type, "-N", "", "-f", join(keys, name)]);
  }
  // As root, sshd wants this empty folder, which the system makes only when it starts the service.
  if (process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true });
  const port = await freePort();
  const options = [
    ...[`ListenAddress 127.0.0.1:${port}`, `HostKey ${keys}/host`, `HostKey ${keys}/other`, "PidFile none"],
    ...[`AuthorizedKeysFile ${keys}/user.pub`, "StrictModes no", "AuthenticationMethods publickey"],
    ...["Subsystem sftp internal-sftp", "ForceCommand internal-sftp", "DisableForwarding yes"],
  ];
  await startChild(sshd, ["-D", "-e", "-f", "/dev/null", ...options.flatMap((option) => ["-o", option])], {
    ready: /Server listening/,
  });
  const folder = join(tempFolder(), "root");
  mkdirSync(folder);
  const read = (name: string): string => readFileSync(join(keys, name), "utf8");
  const hostKey = String(execFileSync(keygen, ["-lf", `${keys}/host.pub`])).split(" ")[1] as string;
  const url = `sftp://${userInfo().username}@127.0.0.1:${port}${folder}`;
  return {
    agent: { type: "files", url, privateKey: read("user"), hostKey },
    folder,
    port,
    otherHostKey: read("other.pub"),
  };
}
