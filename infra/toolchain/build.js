// Makes what a packed copy needs and a checkout does not. npm runs it to pack, to install from git, and after `npm install`.
import fs from "node:fs";
import module from "node:module";
import { dirname } from "node:path";
import { programs } from "./programs.js";

if (Number.parseInt(process.versions.node, 10) < programs.node.major) {
  // `npm install` must pass here, since `npm start` then brings its own Node.
  if (!["pack", "publish"].includes(process.env.npm_command ?? "")) process.exit(0);
  console.error(`Packing needs Node.js ${programs.node.major}: node infra/toolchain/run.js npm pack`);
  process.exit(1);
}

fs.rmSync("dist", { recursive: true, force: true });
const exclude = ["**/*.{test,d}.ts", "**/node_modules", "services/studio"];
for (const source of fs.globSync("{cli,services,shared}/**/*.ts", { exclude })) {
  const target = `dist/${source.replace(/ts$/, "js")}`;
  fs.mkdirSync(dirname(target), { recursive: true });
  fs.writeFileSync(target, module.stripTypeScriptTypes(fs.readFileSync(source, "utf8")));
}

// After `npm install --omit=dev` there is nothing to build it with, and the rest works without it.
if (fs.existsSync("node_modules/vite") || !["install", "ci"].includes(process.env.npm_command ?? ""))
  await import("../../services/studio/build.js");
