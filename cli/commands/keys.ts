import { type Command, Option } from "commander";
import type { ApiKey } from "../../shared/access/api-key.ts";
import { path } from "../api.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { examples } from "../example.ts";
import { printList, readList } from "../list.ts";
import { print, remark, safe } from "../output.ts";

const scopeOf = ({ role, routes }: ApiKey): string =>
  role ? `control API as ${role}` : (routes?.join(", ") ?? "all routes");

export function defineKeys(command: Command): void {
  command.addHelpText("after", examples("keys create shop", "keys list"));
  command
    .command("create")
    .description("Create a key, and print its token this once")
    .argument("<project>")
    .option("--name <name>", "what it is for")
    .option("--route <trigger>", "open only this HTTP trigger; may be repeated", (name, names: string[] = []) => [
      ...names,
      name,
    ])
    .addOption(
      new Option("--role <role>", "open the control API instead of routes, as for CI")
        .choices(["viewer", "developer"])
        .conflicts("route"),
    )
    .option("--expires <duration>", "such as 12h or 90d; by default never")
    .addHelpText(
      "after",
      examples(
        "keys create shop --name storefront --route order --expires 90d",
        "keys create shop --name ci --role developer",
      ),
    )
    .action(
      async (
        project: string,
        options: ServerOptions & { name?: string; route?: string[]; role?: string; expires?: string },
      ) => {
        const body = { name: options.name, routes: options.route, role: options.role, expiresIn: options.expires };
        const key = await connect(options).post<ApiKey & { token: string }>(path`/projects/${project}/keys`, { body });
        print(options, key, () => key.token);
        if (!options.json)
          remark(
            `Key ${key.id} opens: ${scopeOf(key)}. Send it as "Authorization: Bearer TOKEN". It is not shown again.`,
          );
      },
    );
  command
    .command("list")
    .description("List keys")
    .argument("[project]")
    .addHelpText("after", examples("keys list shop"))
    .action(async (project: string | undefined, options: ServerOptions) => {
      printList(options, await readList<ApiKey>(connect(options), "/keys", { project }), "No keys", {
        id: (key) => key.id,
        project: (key) => key.project,
        name: (key) => key.name,
        token: (key) => `${key.start}…`,
        opens: scopeOf,
        expires: ({ expiresAt }) =>
          expiresAt && Date.parse(expiresAt) <= Date.now() ? { text: "expired", style: "red" } : (expiresAt ?? "never"),
      });
    });
  command
    .command("revoke")
    .description("Revoke a key at once")
    .argument("<id>")
    .addHelpText("after", examples("keys revoke 3f2c8a9e-5b1d-4c7e-9a60-d41f0b7e2c58"))
    .action(async (id: string, options: ServerOptions) => {
      await connect(options).delete(path`/keys/${id}`);
      print(options, { id, revoked: true }, () => `Revoked ${safe(id)}`);
    });
}
