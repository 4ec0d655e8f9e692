// `npm test -- --mode install`. When the tests run as root, the package is installed and used by another user.
import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { findProgram } from "../infra/toolchain/find-program.js";
import { startChild } from "./support/child.ts";
import { ROOT } from "./support/cli.ts";
import { UNPRIVILEGED, unprivilegedFolder } from "./support/servers/unprivileged.ts";

const home = join(unprivilegedFolder(), "a user's home");
const exec = async (command, args, options) =>
  (await promisify(execFile)(command, args, { maxBuffer: 2 ** 26, ...options })).stdout.trim();

let asUser;
beforeAll(async () => {
  const PATH = [process.execPath, await findProgram("valkey-server")]
    .map(dirname)
    .concat(process.env.PATH.split(delimiter));
  const inherited = Object.keys(process.env).map((name) => [
    name,
    /^(NODE_EXTRA|SSL_|\w+_PROXY$)/i.test(name) ? process.env[name] : undefined,
  ]);
  const npm = await Promise.all(
    ["registry", "cafile"].map(async (key) => [
      `npm_config_${key}`,
      (await exec("npm", ["config", "get", key])).replace(/^null$/, ""),
    ]),
  );
  const env = {
    ...Object.fromEntries([...inherited, ...npm]),
    HOME: home,
    // This checkout's own packages must not stand in for any that the installed copy lacks.
    PATH: PATH.filter((folder) => !folder.includes("node_modules/.bin")).join(delimiter),
  };
  asUser = { ...UNPRIVILEGED, env };
  await exec("mkdir", [home], asUser);
});

async function packTarball() {
  const [{ filename, files }] = JSON.parse(
    await exec("npm", ["pack", "--json", "--foreground-scripts=false", "--pack-destination", home], { cwd: ROOT }),
  );
  expect(files.map(({ path }) => path).filter((path) => /\.test\.tsx?$|^(tests|load-tests)\//.test(path))).toEqual([]);
  return join(home, filename);
}

/** A repository of the files as they are now, so that what is not committed yet is tested too. */
async function commitCheckout() {
  const repository = join(home, "logicrail source");
  const files = await exec("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
  for (const file of files.split("\0").filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), join(repository, file));
  if (UNPRIVILEGED.uid) await exec("chown", ["-R", `${UNPRIVILEGED.uid}`, repository]);
  const git = (...args) =>
    exec("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { ...asUser, cwd: repository });
  await git("init");
  await git("add", ".");
  await git("commit", "-m", "Test");
  return `git+${pathToFileURL(repository)}`;
}

test.concurrent.each([
  ["a tarball", packTarball],
  ["a git URL", commitCheckout],
])(
  "installed from %s, it makes, checks, tests and serves a project, with Studio",
  { timeout: 600_000 },
  async (name, sourceOf) => {
    const cwd = join(home, `from ${name}`);
    await exec("mkdir", [cwd], asUser);
    const options = { ...asUser, cwd, env: { ...asUser.env, LOGICRAIL_DATA: join(cwd, "the data") } };
    await exec("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", await sourceOf()], options);
    const bin = join(cwd, "node_modules", ".bin", "logicrail");
    const logicrail = async (...args) => JSON.parse(await exec(bin, [...args, "--json"], options));

    const disguised = (change, ...args) =>
      exec("node", ["--import", `data:text/javascript,${change}`, bin, ...args], options).catch(({ stderr }) => stderr);
    const [onOldNode, onWindows] = await Promise.all([
      disguised('Object.defineProperty(process.versions, "node", { value: "22.0.0" })', "--help"),
      disguised('Object.defineProperty(process, "platform", { value: "win32" })', "up"),
    ]);
    expect(onOldNode).toContain("needs Node.js 24");
    expect(onWindows).toContain("WSL 2");

    await logicrail("init", "shop");
    const up = await startChild(bin, ["up", "shop", "--port", "0", "--control-port", "0"], options);
    expect(await logicrail("check", "shop")).toMatchObject({ project: "shop" });
    expect(await logicrail("test", "shop")).toMatchObject({ passed: 2, failed: 0 });
    const localFile = join(cwd, "the data", "local.json");
    await up.until(() => existsSync(localFile), 120_000);
    const { gatewayUrl, controlUrl } = JSON.parse(readFileSync(localFile, "utf8"));

    expect((await logicrail("run", "shop/greeting")).data).toEqual({ message: "Hello, World!" });
    const program = `import { createClient } from "logicrail/client";
    console.log((await createClient({ url: "${gatewayUrl}" }).run("/shop/greeting", { name: "Ada" })).data.message);`;
    expect(await exec("node", ["--input-type=module", "-e", program], options)).toBe("Hello, Ada!");
    expect((await logicrail("events", "--label", "Greeted")).total).toBe(2);

    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(controlUrl)).text());
    const studio = await fetch(new URL(script, controlUrl));
    expect([studio.status, studio.headers.get("content-type")]).toEqual([200, expect.stringContaining("javascript")]);
    await studio.body.cancel();
    expect(await up.stop()).toBe(0);
  },
);
