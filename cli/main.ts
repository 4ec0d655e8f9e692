import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { Problem } from "../shared/model/problem.ts";
import { COMMANDS } from "./commands.ts";
import { examples } from "./example.ts";
import { EXIT, exitCodeOf } from "./exit.ts";
import { json, remark } from "./output.ts";

function addSharedOptions(command: Command, offline: boolean): void {
  for (const subcommand of command.commands) addSharedOptions(subcommand, offline);
  if (command.commands.length > 0) return;
  command.option("--json", "print the result as JSON");
  if (offline) return;
  command
    .optionsGroup("Server:")
    .option("--url <url>", "the control API (LOGICRAIL_URL)")
    .option("--token <token>", "a token or API key for it (LOGICRAIL_TOKEN)")
    .option("--server <name>", "a server saved by `logicrail login` (LOGICRAIL_SERVER)")
    .option("--data <dir>", "the data folder of a local `logicrail up` (LOGICRAIL_DATA)");
}

async function main(args: string[]): Promise<void> {
  const program = new Command("logicrail")
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError("Add --help to see what is accepted.")
    .addHelpText("after", examples("init shop", "up shop", "help deploy"));
  const named = args[0] === "help" ? args[1] : args[0];
  for (const [group, entries] of Object.entries(COMMANDS)) {
    for (const { name, summary, offline = false, define } of entries) {
      const command = program.command(name).description(summary).helpGroup(group);
      if (name !== named) continue;
      await define(command);
      addSharedOptions(command, offline);
    }
  }
  await program.parseAsync(args, { from: "user" });
}

/** The problem that an error is to the user, or undefined if it is a fault of ours and needs its stack. */
function problemOf(error: unknown): Problem | undefined {
  if (error instanceof Problem) return error;
  return error instanceof Error && "syscall" in error ? new Problem(400, error.message) : undefined;
}

// A reader that has had enough, such as `head`, is not a failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

const args = process.argv.slice(2);
try {
  await main(args);
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT.usage;
  else {
    const problem = problemOf(error);
    if (!problem) throw error;
    if (args.includes("--json"))
      console.log(json({ error: { status: problem.status, detail: problem.message, ...problem.extra } }));
    remark(problem.message);
    process.exitCode = exitCodeOf(problem);
  }
}
