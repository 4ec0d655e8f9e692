import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../../infra/toolchain/find-program.js";
import { tempFolder } from "../folder.ts";

export interface Certificates {
  /** A private authority. */
  ca: string;
  /** Signed by it, for a server or a client. */
  cert: string;
  key: string;
}

export async function createCertificates(names = "DNS:localhost,IP:127.0.0.1"): Promise<Certificates> {
  const cwd = tempFolder();
  const openssl = await findProgram("openssl");
  function make(name: string, ...more: string[]): void {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-out", `${name}.pem`, "-days", "2", "-subj", `/CN=test ${name}`, ...more];
    execFileSync(openssl, args, { cwd, stdio: "pipe" });
  }
  make("ca");
  make(
    "leaf",
    "-CA",
    "ca.pem",
    "-CAkey",
    "ca.key",
    "-addext",
    `subjectAltName=${names}`,
    "-addext",
    "basicConstraints=CA:FALSE",
  );
  const read = (file: string): string => readFileSync(join(cwd, file), "utf8");
  return { ca: read("ca.pem"), cert: read("leaf.pem"), key: read("leaf.key") };
}
