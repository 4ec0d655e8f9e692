import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { Problem } from "../../../shared/model/problem.ts";

const COST = { N: 2 ** 15, r: 8, p: 3 };
const MAX_WAITING = 32;

export interface PasswordHash {
  cost: typeof COST;
  salt: string;
  key: string;
}

// History's queries share the thread pool, so hashing takes one thread of it at most.
let turn: Promise<unknown> = Promise.resolve();
let waiting = 0;

async function derive(password: string, { cost, salt }: Omit<PasswordHash, "key">): Promise<Buffer> {
  if (waiting >= MAX_WAITING) throw new Problem(429, "Too many sign-ins at once. Try again.", { retryAfter: 5 });
  waiting++;
  const { promise, resolve, reject } = Promise.withResolvers<Buffer>();
  turn
    .then(() =>
      scrypt(password.normalize("NFKC"), salt, 32, { ...cost, maxmem: 2 ** 27 }, (error, key) =>
        error ? reject(error) : resolve(key),
      ),
    )
    .catch(reject);
  turn = Promise.allSettled([promise]);
  return promise.finally(() => waiting--);
}

export async function hashPassword(password: string): Promise<PasswordHash> {
  const recipe = { cost: COST, salt: randomBytes(16).toString("base64") };
  return { ...recipe, key: (await derive(password, recipe)).toString("base64") };
}

/** Takes as long without a hash as with one, so that timing does not tell which users exist. */
export async function isPassword(password: string, hash?: PasswordHash): Promise<boolean> {
  const key = await derive(password, hash ?? { cost: COST, salt: "" });
  return hash !== undefined && timingSafeEqual(key, Buffer.from(hash.key, "base64"));
}
