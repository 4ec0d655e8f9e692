import { Argument, type Command } from "commander";
import { ROLES } from "../../shared/access/caller.ts";
import type { Member, User } from "../../shared/api/access.ts";
import { path } from "../api.ts";
import { readPassword } from "../ask.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { examples } from "../example.ts";
import { printList, readList } from "../list.ts";
import { print, safe } from "../output.ts";

/** On a terminal each is asked for; a pipe gives the current password and the new one, a line each. */
async function readChange(): Promise<{ current?: string; password?: string }> {
  const [current, piped] = (await readPassword("Current password")).split(/\r?\n/);
  return { current, password: process.stdin.isTTY ? await readPassword("New password", { isNew: true }) : piped };
}

export function defineUsers(users: Command): void {
  users.addHelpText("after", examples("users create ops@example.com", "users grant ops@example.com shop developer"));
  const subcommand = (usage: string, description: string, example: string): Command =>
    users
      .command(usage)
      .description(description)
      .addHelpText("after", examples(`users ${example}`));

  subcommand("list [project]", "List all users, or the members of a project", "list shop").action(
    async (project: string | undefined, options: ServerOptions) => {
      const api = connect(options);
      if (project)
        return printList(options, await readList<Member>(api, path`/projects/${project}/members`), "No members", {
          user: (each) => each.name,
          role: (each) => each.role,
        });
      printList(options, await readList<User>(api, "/users"), "No users", {
        user: (each) => each.name,
        roles: (each) =>
          each.administrator
            ? "administrator"
            : each.grants.map(({ project, role }) => `${role} of ${project}`).join(", "),
      });
    },
  );

  subcommand(
    "create <name>",
    "Create a user; the password is asked for, or read from standard input",
    "create ops@example.com --admin",
  )
    .option("--admin", "make the user an administrator")
    .action(async (name: string, options: ServerOptions & { admin?: true }) => {
      const api = connect(options);
      const user = await api.post<User>("/users", {
        body: { name, password: await readPassword("Password", { isNew: true }), administrator: options.admin },
      });
      print(options, user, () =>
        safe(
          `Created ${user.name}${user.administrator ? ", an administrator" : "; give roles with `logicrail users grant`"}`,
        ),
      );
    });

  subcommand("password [name]", "Change your own password, or as an administrator set another's", "password").action(
    async (name: string | undefined, options: ServerOptions) => {
      const api = connect(options);
      if (name)
        await api.patch(path`/users/${name}`, {
          body: { password: await readPassword("New password", { isNew: true }) },
        });
      else await api.put("/session/password", { body: await readChange() });
      print(options, { passwordChanged: true }, () => "The password is changed, and other sessions have ended");
    },
  );

  subcommand("grant <name> <project>", "Give a user a role in a project", "grant ops@example.com shop developer")
    .addArgument(new Argument("<role>").choices(ROLES))
    .action(async (name: string, project: string, role: string, options: ServerOptions) => {
      await connect(options).put(path`/projects/${project}/members/${name}`, { body: { role } });
      print(options, { name, project, role }, () => safe(`${name} is now ${role} of ${project}`));
    });

  subcommand("revoke <name> <project>", "Take away a user's role in a project", "revoke ops@example.com shop").action(
    async (name: string, project: string, options: ServerOptions) => {
      await connect(options).delete(path`/projects/${project}/members/${name}`);
      print(options, { name, project, role: null }, () => safe(`${name} has no role in ${project} now`));
    },
  );

  subcommand("admin <name>", "Make a user an administrator", "admin ops@example.com --remove")
    .option("--remove", "make the user an ordinary one again")
    .action(async (name: string, options: ServerOptions & { remove?: true }) => {
      const user = await connect(options).patch<User>(path`/users/${name}`, {
        body: { administrator: !options.remove },
      });
      print(options, user, () => safe(`${user.name} is ${user.administrator ? "an" : "no longer an"} administrator`));
    });

  subcommand("delete <name>", "Delete a user and end their sessions", "delete ops@example.com").action(
    async (name: string, options: ServerOptions) => {
      await connect(options).delete(path`/users/${name}`);
      print(options, { name, deleted: true }, () => safe(`Deleted ${name}`));
    },
  );
}
