import type { Command } from "commander";
import type { Session, SignInLink } from "../../shared/api/access.ts";
import { createApi } from "../api.ts";
import { ask, readPassword } from "../ask.ts";
import { connect, controlUrlOf, type ServerOptions } from "../connect.ts";
import { examples } from "../example.ts";
import { usageProblem } from "../exit.ts";
import { print, remark, safe, table } from "../output.ts";
import { LOCAL, readServers, serverNamed, writeServers } from "../saved-servers.ts";

interface LoginOptions {
  json?: boolean;
  name?: string;
  user?: string;
  withToken?: true;
}

async function signIn(url: string, options: LoginOptions): Promise<{ name: string; token: string }> {
  if (options.withToken) {
    const token = (await readPassword("Token")).trim();
    return { ...(await createApi({ url, token }).get<Session>("/session")), token };
  }
  if (!options.user && !process.stdin.isTTY) throw usageProblem("Name the user with --user, and pipe the password in");
  const body = { name: options.user ?? (await ask("User")), password: await readPassword("Password") };
  return createApi({ url }).post("/session/token", { body });
}

export function defineLogin(command: Command): void {
  command
    .argument("<url>", "the control API")
    .option("--name <name>", "what --server will call it; by default its host")
    .option("--user <name>", "the password is asked for, or read from standard input")
    .option("--with-token", "save a token or API key instead, read in the same way")
    .addHelpText("after", examples("login https://logicrail.example.com --name production"))
    .action(async (given: string, options: LoginOptions) => {
      const url = controlUrlOf(given);
      const { host, hostname, protocol } = new URL(url);
      const name = options.name ?? host;
      if (name === LOCAL)
        throw usageProblem(`"${LOCAL}" always means the server that \`logicrail up\` runs; choose another --name`);
      if (protocol === "http:" && !/^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname))
        remark(`${url} is not https, so credentials travel unencrypted`);
      const { name: user, token } = await signIn(url, options);
      writeServers({
        current: name,
        servers: [...readServers().servers.filter((each) => each.name !== name), { name, url, token, user }],
      });
      const override = ["LOGICRAIL_URL", "LOGICRAIL_SERVER", "LOGICRAIL_DATA"].find(
        (variable) => process.env[variable],
      );
      const next = override
        ? `${override} is set, so name it with --server ${name}`
        : `Commands now go there; \`logicrail servers use ${LOCAL}\` switches back`;
      print(options, { name, url, user }, () => safe(`Signed in to ${url} as ${user}. ${next}.`));
    });
}

export function defineLogout(command: Command): void {
  command
    .argument("[name]", "a saved server; by default the current one")
    .addHelpText("after", examples("logout production"))
    .action(async (given: string | undefined, options: { json?: boolean }) => {
      const saved = readServers();
      if ((given ?? saved.current) === LOCAL)
        throw usageProblem("The local server needs no sign-in; `logicrail servers list` shows the saved ones");
      const server = serverNamed(saved, given ?? saved.current);
      writeServers({
        current: saved.current === server.name ? LOCAL : saved.current,
        servers: saved.servers.filter((each) => each !== server),
      });
      await createApi(server)
        .delete("/session")
        .catch((error: Error) =>
          remark(`The token is forgotten here, but the server did not end its session: ${error.message}`),
        );
      print(options, { name: server.name, signedOut: true }, () => safe(`Signed out of ${server.name}`));
    });
}

export function defineServers(command: Command): void {
  command.addHelpText("after", examples("servers list", "servers use local"));
  command
    .command("list")
    .description("List saved servers")
    .addHelpText("after", examples("servers list"))
    .action((options: { json?: boolean }) => {
      const { current, servers } = readServers();
      const items = [{ name: LOCAL, url: null, user: null }, ...servers].map(({ name, url, user }) => ({
        name,
        url,
        user,
        current: name === current,
      }));
      print(options, { items, total: items.length, next: null }, () =>
        table(items, {
          "": (each) => (each.current ? "*" : ""),
          name: (each) => each.name,
          url: (each) => each.url,
          user: (each) => each.user,
        }),
      );
    });
  command
    .command("use")
    .description("Choose the server that commands go to")
    .argument("<name>", `a saved server, or "${LOCAL}"`)
    .addHelpText("after", examples("servers use production"))
    .action((name: string, options: { json?: boolean }) => {
      const saved = readServers();
      writeServers({ ...saved, current: name === LOCAL ? name : serverNamed(saved, name).name });
      print(options, { current: name }, () => safe(`Commands now go to ${name}`));
    });
}

export function defineWhoami(command: Command): void {
  command.addHelpText("after", examples("whoami")).action(async (options: ServerOptions) => {
    const api = connect(options);
    const session = await api.get<Session>("/session");
    const roles = session.administrator
      ? "administrator"
      : session.grants.map(({ project, role }) => `${role} of ${project}`).join(", ");
    print(options, { url: api.url, ...session }, () => safe(`${session.name} on ${api.url}: ${roles || "no roles"}`));
  });
}

export function defineStudio(command: Command): void {
  command.addHelpText("after", examples("studio")).action(async (options: ServerOptions) => {
    const api = connect(options);
    const { path, expiresAt } = await api.post<SignInLink>("/session/link");
    print(options, { url: api.url + path, expiresAt }, () => safe(api.url + path));
  });
}
