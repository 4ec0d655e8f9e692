import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** @param {string} path */
const lockedPackages = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {});

/** Marks an install of our own, in which an optional package can be missing only because it does not fit the machine. @param {string} folder */
const markerOf = (folder) => join(folder, "node_modules", ".installed");

/**
 * Whether the npm packages of a folder are those of its lock file. Where there is no lock file, as in a copy that npm
 * installed, they are not ours to manage.
 * @param {string} folder
 * @param {{ development?: boolean }} [options]
 */
export function hasPackages(folder, { development } = {}) {
  const lockFile = join(folder, "package-lock.json");
  const locked = lockedPackages(lockFile);
  const { dependencies, optionalDependencies, devDependencies } = locked[""] ?? {};
  const installed = lockedPackages(join(folder, "node_modules", ".package-lock.json"));
  const isCurrent = (/** @type {string} */ name) =>
    installed[`node_modules/${name}`]?.version === locked[`node_modules/${name}`]?.version;
  const isMarked = () =>
    (statSync(markerOf(folder), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= statSync(lockFile).mtimeMs;
  return (
    Object.keys({ ...dependencies, ...(development && devDependencies) }).every(isCurrent) &&
    (Object.keys({ ...optionalDependencies }).every(isCurrent) || isMarked())
  );
}

/**
 * @param {string} folder
 * @param {NodeJS.ProcessEnv} [env] Its PATH decides which Node runs npm, and so which native addons are installed.
 */
export async function installPackages(folder, env = process.env) {
  const [{ runInstaller }, { withLock }] = await Promise.all([import("./find-program.js"), import("./lock.js")]);
  await withLock(join(folder, ".install.lock"), async () => {
    if (hasPackages(folder, { development: true })) return;
    console.error(`Installing npm packages in ${folder}`);
    // Every native part comes prebuilt.
    await runInstaller("npm", ["ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund"], {
      cwd: folder,
      env,
    });
    writeFileSync(markerOf(folder), "");
  });
}
