import type { User } from "../../../shared/api/access.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import { Problem } from "../../../shared/model/problem.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import type { PasswordHash } from "./passwords.ts";

export interface StoredUser extends User {
  password: PasswordHash;
}

export const withoutPassword = ({ password: _password, ...user }: StoredUser): User => user;

export async function readUser({ redis }: ServiceContext, name: string): Promise<StoredUser | undefined> {
  const stored = await redis.client.hget(KEYS.users, name);
  return stored ? JSON.parse(stored) : undefined;
}

export async function readUsers({ redis }: ServiceContext): Promise<StoredUser[]> {
  const users = (await redis.client.hvals(KEYS.users)).map((stored): StoredUser => JSON.parse(stored));
  return users.sort((a, b) => a.name.localeCompare(b.name));
}

export function createUser(context: ServiceContext, user: StoredUser): Promise<void> {
  return context.catalog.change("users", async (write) => {
    if (await readUser(context, user.name)) throw new Problem(409, `There is already a user "${user.name}"`);
    write("HSET", KEYS.users, user.name, JSON.stringify(user));
  });
}

/** Replaces a user with what `edit` gives, or deletes the user if that is nothing. */
export function editUser<Edited extends StoredUser | undefined>(
  context: ServiceContext,
  given: string,
  edit: (user: StoredUser) => Edited,
): Promise<Edited> {
  const name = given.toLowerCase();
  return context.catalog.change("users", async (write) => {
    const user = await readUser(context, name);
    if (!user)
      throw new Problem(404, `There is no user "${name}"; an administrator makes one with \`logicrail users create\``);
    const edited = edit(user);
    if (user.administrator && !edited?.administrator && !context.settings.token) {
      const others = (await readUsers(context)).filter((each) => each.administrator && each.name !== name);
      if (others.length === 0)
        throw new Problem(409, `"${name}" is the last administrator, and LOGICRAIL_TOKEN is not set`);
    }
    if (edited) write("HSET", KEYS.users, name, JSON.stringify(edited));
    else write("HDEL", KEYS.users, name);
    return edited;
  });
}
