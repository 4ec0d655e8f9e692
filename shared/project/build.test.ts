import { expect, test } from "vitest";
import { tempFolder, writeFiles } from "../../tests/support/folder.ts";
import { buildProject } from "./build.ts";
import { contentHash } from "./identity.ts";
import { loadProject } from "./load.ts";
import { folderTree } from "./tree.ts";

const FILES = {
  "logicrail.yaml": "project: shop\nprocesses:\n  a: { logic: [a.ts] }\n  b: { logic: [b.js] }\n",
  "a.ts":
    'import type { Price } from "./types";\nimport { price } from "./price";\nexport const main = (): Price => price;\n',
  "b.js": 'import two from "two";\nexport const main = () => two;\n',
  "price.js": "export const price = 1;\n",
  "types.ts": "export type Price = number;\n",
  "node_modules/two/package.json": '{"main":"two.js"}',
  "node_modules/two/two.js": "module.exports = 2;\n",
  ".env": "PASSWORD=x",
  "unused.js": "",
};

const build = (folder, previous) => buildProject(loadProject(folder, {}), folderTree(folder), previous);
const manifestOf = ({ files, builds }) => ({
  builds,
  files: Array.from(files, ([path, text]) => ({ path, hash: contentHash(text), origin: "cli" })),
});
const hashesOf = ({ builds }) => Object.fromEntries(builds.map(({ file, bundle }) => [file, bundle]));

test("a revision holds what logic is made from, and no other file", async () => {
  const named = { builds: [], files: [{ path: ".env", hash: contentHash("made in Studio"), origin: "studio" }] };
  const { files } = await build(tempFolder(FILES), named);
  expect([...files.keys()].sort()).toEqual(Object.keys(FILES).slice(0, -2).sort());
});

test("a checkout with CRLF and byte-order marks builds the same revision", async () => {
  const windows = Object.entries(FILES).map(([path, text]) => [
    path,
    path.includes("/") ? text : `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  ]);
  expect(manifestOf(await build(tempFolder(Object.fromEntries(windows))))).toEqual(
    manifestOf(await build(tempFolder(FILES))),
  );
});

test.each([
  ["nothing", {}, 0],
  ["an imported file", { "price.js": "export const price = 3;" }, 1],
  ["a new file that an import now means", { "price.ts": "export const price = 4;" }, 1],
  [
    "a package's entry point",
    { "node_modules/two/package.json": '{"main":"new.js"}', "node_modules/two/new.js": "module.exports = 5;" },
    1,
  ],
  ["package.json", { "package.json": "{}" }, 2],
])(
  "after a change of %s, only what it affects is built, and the result is that of a full build",
  async (_, edits, rebuilt) => {
    const folder = tempFolder(FILES);
    const previous = manifestOf(await build(folder));
    writeFiles(folder, edits);
    const [partial, full] = [await build(folder, previous), await build(folder)];
    expect(partial.bundles.size).toBe(rebuilt);
    expect(hashesOf(partial)).toEqual(hashesOf(full));
    expect(partial.files).toEqual(full.files);
  },
);

test("a missing file, a syntax error and a missing aggregator are reported together", async () => {
  const folder = tempFolder({
    "logicrail.yaml":
      "project: shop\nprocesses:\n  a: { logic: [gone.js] }\n  b: { logic: [b.js] }\n  c: { logic: [c.js] }\n",
    "b.js": "\nexport function main( {",
    "c.js": "export function run() {}",
  });
  await expect(build(folder)).rejects.toThrow(
    /^b\.js:2:.*\nlogicrail\.yaml:3:.*there is no file gone\.js\nlogicrail\.yaml:5:.*needs an `aggregator`/,
  );
});
