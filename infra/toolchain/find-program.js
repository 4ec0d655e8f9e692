// Plain JavaScript with no dependencies: this runs on any Node from 20, before npm has installed anything.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cacheFolder } from "./cache-folder.js";
import { withLock } from "./lock.js";
import { programs } from "./programs.js";

/** @import { Program } from "./programs.js" */

/** Something that has to be installed could not be. The message tells the user what to run. */
export class InstallError extends Error {}

/** @param {string} condaPackage */
const prefixOf = (condaPackage) => join(cacheFolder(), condaPackage.replace("=", "-"));

/** Written last, so that an interrupted install is done again. */
const COMPLETE = ".complete";

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} command */
function onPath(command) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, command)).filter(isExecutable);
}

/** @param {string} path */
function majorVersionOf(path) {
  return Number(/(\d+)\.\d+/.exec(spawnSync(path, ["--version"], { encoding: "utf8" }).stdout ?? "")?.[1]);
}

/** @param {string} command @param {Program} program */
function locate(command, { aliases = [], major, conda }) {
  const installed = [command, ...aliases].flatMap(onPath).find((path) => !major || majorVersionOf(path) >= major);
  if (installed || !conda) return installed;
  return existsSync(join(prefixOf(conda), COMPLETE)) ? join(prefixOf(conda), "bin", command) : undefined;
}

/**
 * Runs an installer, whose output is shown only if it fails.
 * @param {string} command @param {string[]} args @param {import("node:child_process").SpawnOptions} [options]
 */
export async function runInstaller(command, args, options) {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => (output += chunk));
  const [code] = await once(child, "close");
  if (code !== 0) throw new InstallError(`\`${[command, ...args].join(" ")}\` failed:\n${output.slice(-4000)}`);
}

/** @param {string} command @param {Program} program */
async function install(command, { conda, apt, brew, major }) {
  const [condaCommand] = ["micromamba", "mamba", "conda"].flatMap(onPath);
  const hasApt = apt && onPath("apt-get").length > 0;
  if (conda && condaCommand) {
    const prefix = prefixOf(conda);
    console.error(`Installing ${conda} from conda-forge into ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    await runInstaller(condaCommand, ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", conda]);
    writeFileSync(join(prefix, COMPLETE), "");
  } else if (brew && onPath("brew").length > 0) {
    console.error(`Installing ${brew} with Homebrew`);
    await runInstaller("brew", ["install", brew]);
  } else if (hasApt && process.getuid?.() === 0) {
    console.error(`Installing ${apt} with apt`);
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    await runInstaller("apt-get", ["update"], { env });
    const options = ["-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300"];
    await runInstaller("apt-get", ["install", ...options, apt], { env });
  } else {
    const line =
      (hasApt && `sudo apt-get install ${apt}`) ||
      (process.platform === "darwin" && brew && `brew install ${brew}`) ||
      (conda && `micromamba install -c conda-forge ${conda}`);
    const advice = line ? `Install it, then try again. For example:\n\n  ${line}` : "Install it, then try again.";
    throw new InstallError(`${command}${major ? ` ${major} or later` : ""} is not on PATH. ${advice}`);
  }
}

/**
 * The path of a program: from PATH, else from the user's cache, where it is installed first if need be. The other
 * commands of its package are beside it.
 * @param {keyof typeof programs | (string & {})} command
 * @param {Program} [program] Where it comes from, if programs.js does not list it.
 * @returns {Promise<string>}
 */
export async function findProgram(command, program = Reflect.get(programs, command)) {
  if (!program)
    throw new InstallError(`No package is known for ${command}. Known: ${Object.keys(programs).join(", ")}`);
  const found = locate(command, program);
  if (found) return found;
  mkdirSync(cacheFolder(), { recursive: true });
  return withLock(join(cacheFolder(), "install.lock"), async () => {
    if (!locate(command, program)) await install(command, program);
    const path = locate(command, program);
    if (path) return path;
    throw new InstallError(`The package that was installed has no ${command} ${program.major ?? ""} on PATH.`);
  });
}
