import { Command } from "commander";
import { expect, test } from "vitest";
import { runCli } from "../tests/support/cli.ts";
import { tempFolder } from "../tests/support/folder.ts";
import { freePort } from "../tests/support/ports.ts";
import { COMMANDS } from "./commands.ts";

const leavesOf = (command) => (command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command]);

test.each(Object.values(COMMANDS).flat())(
  "the help of $name and of its subcommands has an example",
  async ({ name, define }) => {
    const command = new Command(name);
    await define(command);
    for (const leaf of leavesOf(command)) {
      let help = "";
      leaf.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
      expect(help).toMatch(new RegExp(`Examples?:.*logicrail ${name}`, "s"));
    }
  },
);

test("a mistyped command line exits with 2 and offers the nearest", async () => {
  expect(await runCli(["deplyo"])).toMatchObject({ code: 2, stderr: expect.stringContaining("Did you mean deploy?") });
  expect(await runCli(["projects", "--url", "localhost:7401"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("http://"),
  });
});

test("without a server, a command exits with 3 and says how to get one", async () => {
  expect(await runCli(["projects", "--data", tempFolder()])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("logicrail up"),
  });
  const { code, stdout } = await runCli([
    "projects",
    "--json",
    "--token",
    "t",
    "--url",
    `http://127.0.0.1:${await freePort()}`,
  ]);
  expect([code, JSON.parse(stdout).error.detail]).toEqual([3, expect.stringContaining("ECONNREFUSED")]);
});
