import type { Command } from "commander";
import type { Rotation, Secret } from "../../services/control/routes/secrets.ts";
import { path } from "../api.ts";
import { readPassword } from "../ask.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { examples } from "../example.ts";
import { EXIT, usageProblem } from "../exit.ts";
import { printList, readList } from "../list.ts";
import { print, remark, safe } from "../output.ts";

export function defineSecrets(command: Command): void {
  command.addHelpText("after", examples("secrets set shop DB_URL", "secrets list shop"));
  command
    .command("set")
    .description("Set a secret from standard input; it takes effect without a deploy")
    .argument("<project>")
    .argument("<name>")
    .allowExcessArguments()
    .addHelpText("after", examples("secrets set shop DB_URL", "secrets set shop SSH_KEY < id_ed25519"))
    .action(async (project: string, name: string, options: ServerOptions, { args }: Command) => {
      // Commander's own message would print the value.
      if (args.length > 2 || name.includes("=")) {
        throw usageProblem("Give the value on standard input; as an argument it would stay in the shell's history");
      }
      const api = connect(options);
      const value = await readPassword(`Value of ${name}`);
      if (/[\0\ufffd]/.test(value))
        throw usageProblem("The value is not UTF-8 text; save it as UTF-8, or encode it as base64");
      const secret = await api.put<Secret>(path`/projects/${project}/secrets/${name}`, { body: { value } });
      const users = secret.usedBy.join(", ");
      print(options, secret, () => safe(`Set ${name} in ${project}${users && `; used by ${users}`}`));
    });
  command
    .command("list")
    .description("List the names of a project's secrets")
    .argument("<project>")
    .addHelpText("after", examples("secrets list shop"))
    .action(async (project: string, options: ServerOptions) => {
      printList(options, await readList<Secret>(connect(options), path`/projects/${project}/secrets`), "No secrets", {
        name: (secret) => secret.name,
        updated: (secret) => secret.updatedAt ?? "",
        by: (secret) => secret.updatedBy ?? "",
        "used by": (secret) => secret.usedBy.join(", "),
      });
    });
  command
    .command("delete")
    .description("Delete a secret")
    .argument("<project>")
    .argument("<name>")
    .addHelpText("after", examples("secrets delete shop DB_URL"))
    .action(async (project: string, name: string, options: ServerOptions) => {
      await connect(options).delete(path`/projects/${project}/secrets/${name}`);
      print(options, { name, deleted: true }, () => safe(`Deleted ${name} from ${project}`));
    });
  command
    .command("rotate")
    .description("Encrypt every secret with the first of the server's keys, so that the others can be dropped")
    .addHelpText("after", examples("secrets rotate"))
    .action(async (options: ServerOptions) => {
      const result = await connect(options).post<Rotation>("/secrets/rotate");
      print(options, result, () => `${result.rotated} encrypted anew, ${result.current} already under the first key`);
      if (result.unreadable.length === 0) return;
      remark(safe(`No key opens ${result.unreadable.join(", ")}; add the key that encrypted them, or set them again`));
      process.exitCode = EXIT.failed;
    });
}
