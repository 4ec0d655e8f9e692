import { hash } from "node:crypto";

export const fingerprintOf = (key: Uint8Array): string => `SHA256:${hash("sha256", key, "base64").replace(/=$/, "")}`;

/** The fingerprints in `hostKey`, which may hold several, or public keys as `ssh-keyscan` prints them. */
export function hostKeysOf(text = ""): string[] {
  const fingerprints = text.match(/SHA256:[\w+/]{43}/g) ?? [];
  const keys = text.match(/(?<=\s|^)AAAA[\w+/]{40,}/g) ?? [];
  const all = [...fingerprints, ...keys.map((key) => fingerprintOf(Buffer.from(key, "base64")))];
  if (all.length > 0) return all;
  throw new Error(
    `SFTP needs a hostKey such as "SHA256:…"; see the server's with: ssh-keyscan HOST | ssh-keygen -lf -`,
  );
}
