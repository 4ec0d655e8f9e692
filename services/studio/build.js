// Builds Studio into dist/site, unless what is there was made from the same sources.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { withLock } from "../../infra/toolchain/lock.js";

const at = (/** @type {string[]} */ ...parts) => join(import.meta.dirname, ...parts);
const STAMP = at("dist/site/stamp.json");
const LOCK_FILE = "../../package-lock.json";

/** @param {string[]} inputs */
const hashOf = (inputs) =>
  hash("sha256", inputs.map((path) => existsSync(at(path)) && hash("sha256", readFileSync(at(path)))).join());

function isCurrent() {
  if (!existsSync(STAMP)) return false;
  // A packed copy has no lock file, and none of the libraries that a build needs.
  if (!existsSync(at(LOCK_FILE))) return true;
  const stamp = JSON.parse(readFileSync(STAMP, "utf8"));
  return stamp.hash === hashOf(stamp.inputs);
}

async function buildSite() {
  // Under a test runner it is "test", which would give React's development build.
  process.env.NODE_ENV = "production";
  const { build } = await import("vite");
  const inputs = [LOCK_FILE, "build.js", "vite.config.ts"];
  /** @type {import("vite").Plugin} */
  const noteInputs = {
    name: "note-inputs",
    buildEnd() {
      const own = [...this.getModuleIds()].filter(
        (id) => id.startsWith(at("../..")) && !id.startsWith(at("../../node_modules")),
      );
      inputs.push(...own.map((id) => relative(at(), id.replace(/\?.*/, ""))));
    },
  };
  const result = await build({ root: at(), plugins: [noteInputs], build: { write: false } });

  rmSync(at("dist/next"), { recursive: true, force: true });
  for (const file of /** @type {import("vite").Rolldown.RolldownOutput} */ (result).output) {
    const target = at("dist/next", `${file.fileName}.gz`);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, gzipSync(file.type === "chunk" ? file.code : file.source));
  }
  writeFileSync(at("dist/next/stamp.json"), JSON.stringify({ hash: hashOf(inputs), inputs }));
  rmSync(at("dist/site"), { recursive: true, force: true });
  renameSync(at("dist/next"), at("dist/site"));
}

if (!isCurrent()) {
  mkdirSync(at("dist"), { recursive: true });
  await withLock(at("dist/lock"), () => (isCurrent() ? undefined : buildSite()));
}
