import { type Command, Option } from "commander";
import { settingName } from "../../shared/model/setting-name.ts";

/** The settings that `up` and `serve` also take as flags. */
const FLAGS = [
  new Option("--host <address>", "the address to listen on; default 127.0.0.1"),
  new Option("--port <n>", "the gateway's port; default 7400, and 0 picks a free one"),
  new Option("--control-port <n>", "the port of the control API, Studio and metrics; default 7401"),
  new Option("--files-root <dir>", "the folder that `file:` agents may use"),
];

export function addSettingFlags(command: Command): Command {
  for (const flag of FLAGS) command.option(flag.flags, `${flag.description} (${settingName(flag.attributeName())})`);
  return command;
}

/** The environment, with each flag that was given in place of its variable. */
export function environmentOf(options: Record<string, string | undefined>): NodeJS.ProcessEnv {
  const given = FLAGS.map((flag) => flag.attributeName()).filter((key) => options[key] !== undefined);
  return { ...process.env, ...Object.fromEntries(given.map((key) => [settingName(key), options[key]])) };
}
