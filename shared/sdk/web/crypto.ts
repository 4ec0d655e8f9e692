import { viewOf, wholeViewOf } from "../bytes.ts";
import type { InnerBridge } from "../members.ts";

type Algorithm = string | { name: string; hash?: Algorithm };

const HASHES = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];

const nameOf = (algorithm: Algorithm | undefined): string =>
  String(typeof algorithm === "object" ? algorithm.name : algorithm).toUpperCase();

function oneOf(algorithm: Algorithm | undefined, supported: string[]): string {
  if (supported.includes(nameOf(algorithm))) return nameOf(algorithm);
  throw new DOMException(`${nameOf(algorithm)} is not supported; use ${supported.join(", ")}`, "NotSupportedError");
}

export function create({ host }: InnerBridge): object {
  const secrets = new WeakMap<object, { hash: string; bytes: Uint8Array }>();

  function sign(algorithm: Algorithm, key: object, data: unknown): Uint8Array {
    oneOf(algorithm, ["HMAC"]);
    const secret = secrets.get(key);
    if (!secret) throw new TypeError("The key must come from crypto.subtle.importKey");
    return host("digest", secret.hash, wholeViewOf(data), secret.bytes);
  }

  const subtle = {
    digest: async (algorithm: Algorithm, data: unknown) =>
      host("digest", oneOf(algorithm, HASHES), wholeViewOf(data)).buffer,
    async importKey(format: string, data: unknown, algorithm: Algorithm, extractable: boolean, usages: string[]) {
      oneOf(format, ["RAW"]);
      const name = oneOf(algorithm, ["HMAC"]);
      const hash = oneOf(typeof algorithm === "object" ? algorithm.hash : undefined, HASHES);
      const bytes = new Uint8Array(viewOf(data));
      const key = {
        type: "secret",
        extractable,
        usages,
        algorithm: { name, hash: { name: hash }, length: bytes.length * 8 },
      };
      secrets.set(key, { hash, bytes });
      return key;
    },
    sign: async (algorithm: Algorithm, key: object, data: unknown) => sign(algorithm, key, data).buffer,
    async verify(algorithm: Algorithm, key: object, signature: unknown, data: unknown) {
      const [expected, given] = [sign(algorithm, key, data), viewOf(signature)];
      // Every byte is compared, so the time taken says nothing of where they differ.
      return (
        expected.reduce((bits, byte, index) => bits | (byte ^ (given[index] ?? 0)), expected.length ^ given.length) ===
        0
      );
    },
  };

  function getRandomValues<View>(target: View): View {
    const bytes = viewOf(target);
    if (bytes.length > 65_536)
      throw new DOMException("getRandomValues fills at most 65,536 bytes", "QuotaExceededError");
    bytes.set(host("randomBytes", bytes.length));
    return target;
  }

  return { crypto: { subtle, getRandomValues, randomUUID: () => host("randomUUID") } };
}
