import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { Problem } from "../model/problem.ts";
import { settingName } from "../model/setting-name.ts";

const FORMAT = "v1";
const CIPHER = "aes-256-gcm";
const SETTING = settingName("secretKeys");
/** Keys are not stretched, so a short one could be guessed from a copy of Redis. */
const MIN_KEY_LENGTH = 32;

export interface Keyring {
  seal(project: string, name: string, value: string): string;
  open(project: string, name: string, sealed: string): string;
  /** Whether the first key sealed it. */
  isCurrent(sealed: string): boolean;
}

function derive(key: string): { id: string; bytes: Buffer } {
  if (key.length < MIN_KEY_LENGTH) {
    throw new Problem(
      500,
      `Each key in ${SETTING} needs at least ${MIN_KEY_LENGTH} characters; make one with "openssl rand -hex 32"`,
    );
  }
  const material = Buffer.from(hkdfSync("sha256", key, "", "logicrail secrets", 36));
  return { id: material.toString("hex", 32), bytes: material.subarray(0, 32) };
}

/** A sealed secret reads `v1.KEY_ID.NONCE.TEXT.TAG`. It opens only under the project and name that it was sealed for. */
export function createKeyring(secretKeys: string[]): Keyring {
  const keys = secretKeys.map(derive);
  const [current] = keys;
  return {
    seal(project, name, value) {
      if (!current)
        throw new Problem(503, `Secrets need a key; set ${SETTING} to the output of "openssl rand -hex 32"`);
      const nonce = randomBytes(12);
      const cipher = createCipheriv(CIPHER, current.bytes, nonce).setAAD(Buffer.from(`${project}/${name}`));
      const text = Buffer.concat([cipher.update(value), cipher.final()]);
      const parts = [nonce, text, cipher.getAuthTag()].map((part) => part.toString("base64url"));
      return [FORMAT, current.id, ...parts].join(".");
    },
    open(project, name, sealed) {
      const [format, keyId, nonce = "", text = "", tag = ""] = sealed.split(".");
      const unreadable = (why: string): Problem =>
        new Problem(503, `The secret ${name} of project "${project}" ${why}, or set the secret again`);
      if (format !== FORMAT) throw unreadable("is in a format that this version cannot read; upgrade Logicrail");
      const key = keys.find(({ id }) => id === keyId);
      if (!key) throw unreadable(`was encrypted with a key that is not in ${SETTING}; add that key`);
      try {
        const decipher = createDecipheriv(CIPHER, key.bytes, Buffer.from(nonce, "base64url"), { authTagLength: 16 });
        decipher.setAAD(Buffer.from(`${project}/${name}`)).setAuthTag(Buffer.from(tag, "base64url"));
        return Buffer.concat([decipher.update(text, "base64url"), decipher.final()]).toString();
      } catch {
        throw unreadable("is damaged; restore it from a backup");
      }
    },
    isCurrent: (sealed) => sealed.startsWith(`${FORMAT}.${current?.id}.`),
  };
}
