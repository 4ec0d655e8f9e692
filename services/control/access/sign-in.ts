import { hashOfToken } from "../../../shared/access/token.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import { Problem } from "../../../shared/model/problem.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { isPassword } from "./passwords.ts";
import { readUser, type StoredUser } from "./users.ts";

// Free attempts and the longest wait. The wider counters wait little, since strangers can run them up for others.
const NAME_AT_ADDRESS = [5, 900_000];
const NAME = [20, 30_000];
const ADDRESS = [50, 10_000];

export type CheckPassword = (attempt: { name: string; password: string; address: string }) => Promise<StoredUser>;

/** The check throws 401 for a wrong name or password, and 429 after too many. */
export function createPasswordCheck(context: ServiceContext): CheckPassword {
  const { redis, log } = context;
  const attempt = redis.script(new URL("./attempt.lua", import.meta.url));
  const counter = (name: string, address: string): string => KEYS.signInFailures(hashOfToken(`${address} ${name}`));

  return async ({ name: given, password, address }) => {
    const name = given.trim().toLowerCase().normalize();
    const [both, byName, byAddress] = [counter(name, address), counter(name, ""), counter("", address)];
    const waitMs = await attempt<number>([both, byName, byAddress], [...NAME_AT_ADDRESS, ...NAME, ...ADDRESS]);
    const retryAfter = Math.ceil(waitMs / 1000);
    if (waitMs > 0) throw new Problem(429, `Too many failed sign-ins. Try again in ${retryAfter} s.`, { retryAfter });
    const user = await readUser(context, name);
    if (!(await isPassword(password, user?.password)) || !user) {
      // An unknown name may be a password in the wrong field.
      log.warn({ user: user?.name, address }, "A sign-in failed");
      throw new Problem(401, "The name or the password is wrong");
    }
    await Promise.all([
      redis.client.del(both, byName),
      redis.client.hincrby(byAddress, "count", -1),
      redis.client.expire(byAddress, 3600, "NX"),
    ]);
    return user;
  };
}
