import { execFile } from "node:child_process";
import { chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { tempFolder } from "../../tests/support/folder.ts";

const FINDER = JSON.stringify(new URL("find-program.js", import.meta.url));

// Called as `micromamba create -y -p PREFIX …`.
const MICROMAMBA = `PATH=/usr/bin:/bin
  echo "$*" >> "$HOME/calls"; sleep 0.3; mkdir -p "$4/bin"; touch "$4/bin/valkey-server"
  if [ -e "$HOME/offline" ]; then echo no network; exit 1; fi`;

/** A machine that has only these programs, as shell scripts. */
function machine(programs) {
  const scripts = Object.entries(programs).map(([name, script]) => [name, `#!/bin/sh\n${script}`]);
  const home = tempFolder(Object.fromEntries(scripts));
  for (const [name] of scripts) chmodSync(join(home, name), 0o755);
  const env = { HOME: home, PATH: home, LOGICRAIL_TOOLCHAIN: join(home, "my cache") };
  const code = `const { findProgram } = await import(${FINDER});
    process.stdout.write(await findProgram("valkey-server").catch((error) => error.message));`;
  return {
    home,
    cached: join(home, "my cache/valkey-server/bin/valkey-server"),
    find: async () =>
      (await promisify(execFile)(process.execPath, ["--input-type=module", "-e", code], { env })).stdout,
  };
}

test("a program on PATH is used, under its other name too, unless it is too old", async () => {
  const recent = machine({ "redis-server": "echo Redis server v=7.0.15", micromamba: MICROMAMBA });
  expect(await recent.find()).toBe(join(recent.home, "redis-server"));
  expect(existsSync(join(recent.home, "calls"))).toBe(false);
  const old = machine({ "redis-server": "echo Redis server v=6.0.16", micromamba: MICROMAMBA });
  expect(await old.find()).toBe(old.cached);
});

test("processes that miss a program at the same time install it once, from conda-forge alone", async () => {
  const { home, cached, find } = machine({ micromamba: MICROMAMBA });
  expect(await Promise.all([find(), find(), find()])).toEqual([cached, cached, cached]);
  expect(readFileSync(join(home, "calls"), "utf8")).toMatch(/^.* --override-channels -c conda-forge valkey-server\n$/);
});

test("an install that failed halfway, or whose process died, is not taken for done", async () => {
  const { home, find } = machine({ micromamba: MICROMAMBA });
  writeFileSync(join(home, "offline"), "");
  expect(await find()).toMatch(/failed:\nno network/);
  symlinkSync(String(2 ** 30), join(home, "my cache", "install.lock"));
  expect(await find()).toMatch(/failed:\nno network/);
});

test("with no way to install, it gives the line to run", async () => {
  expect(await machine({}).find()).toMatch(/valkey-server 7 or later is not on PATH.*\n\n {2}(micromamba|brew) /);
});
