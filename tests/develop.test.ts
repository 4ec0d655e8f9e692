import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { startChild } from "./support/child.ts";
import { BIN, runCli, WITHOUT_SETTINGS } from "./support/cli.ts";
import { projectFolder } from "./support/client.ts";
import { tempFolder, writeFiles } from "./support/folder.ts";
import { startProduct } from "./support/product.ts";

const placesOf = ({ stdout }) => JSON.parse(stdout).error.diagnostics.map(({ file, line }) => `${file}:${line}`);

describe("init", () => {
  test("makes a project that passes its check and its cases, and that an editor can complete", async () => {
    const folder = join(tempFolder(), "Müller's shop");
    const { created } = JSON.parse((await runCli(["init", folder, "--json"])).stdout);
    expect(created).toEqual({ project: "Müller's shop", route: "/müller-s-shop/greeting" });
    const [checked, tested] = await Promise.all(["check", "test"].map((name) => runCli([name, folder, "--json"])));
    expect(JSON.parse(checked.stdout)).toMatchObject({ project: "Müller's shop", cases: 2 });
    expect(JSON.parse(tested.stdout)).toMatchObject({ passed: 2, failed: 0 });

    const schemaOf = (file) => {
      const [, path] = /^# yaml-language-server: \$schema=(.*)/.exec(readFileSync(join(folder, file), "utf8"));
      return JSON.parse(readFileSync(join(folder, path), "utf8"));
    };
    expect(schemaOf("logicrail.yaml").required).toEqual(["project", "processes"]);
    expect(schemaOf("greeting.test.yaml").items.properties).toHaveProperty("expect");
  });

  test("overwrites none of the user's files", async () => {
    const loose = tempFolder({ "greet.ts": "mine" });
    expect(await runCli(["init", loose])).toMatchObject({ code: 1, stderr: expect.stringContaining("greet.ts") });
    const project = tempFolder({ "logicrail.yaml": "mine", "tsconfig.json": "mine", ".logicrail/sdk.d.ts": "old" });
    const { written } = JSON.parse((await runCli(["init", project, "--json"])).stdout);
    expect(written.map((file) => file.split("/")[0])).toEqual([".logicrail", ".logicrail", ".logicrail"]);
    expect(readFileSync(join(project, ".logicrail/sdk.d.ts"), "utf8")).toContain("logicrail/sdk");
  });
});

describe("check", () => {
  const logic = {
    "syntax.ts": "export function main() {\n  return {;\n}\n",
    "node.js": '\n\nimport fs from "node:fs";\nexport const main = () => fs.readFileSync("x");\n',
    "types.ts": 'import { rate } from "./lib/rate";\nexport function main() {\n  LoggingAgent.inof(rate);\n}\n',
    "lib/rate.ts": 'export const rate: number = "high";\n',
    "loc.js": 'import { GenericContext } from "@fstnetwork/loc-logic-sdk";\nexport function main(args) {}\n',
    "script.ts": "function main(args) {\n  return args;\n}\n",
  };
  const chain = "[syntax.ts, node.js, types.ts, loc.js, script.ts]";
  const inLogic = ["lib/rate.ts:1", "node.js:3", "syntax.ts:2", "types.ts:3"];

  test("reports the faults of logic, types and cases together, each at its line", async () => {
    const folder = tempFolder({
      ...logic,
      "logicrail.yaml": `project: a\nprocesses:\n  one:\n    logic: ${chain}\n  two:\n    logic: [gone.ts]\n`,
      "a.test.yaml": "- name: a\n  process: onr\n",
    });
    const result = await runCli(["check", folder, "--json"]);
    expect(result.code).toBe(1);
    expect(placesOf(result).sort()).toEqual([...inLogic, "a.test.yaml:2", "logicrail.yaml:6"].sort());
    expect(result.stderr).toContain("types.ts:3:16: Property 'inof' does not exist");
  });

  test("a fault in the project file hides none in the logic", async () => {
    const folder = tempFolder({
      ...logic,
      "logicrail.yaml": `project: a\nprocesses:\n  one:\n    logic: ${chain}\n    timout: 1s\n`,
    });
    expect(placesOf(await runCli(["check", folder, "--json"])).sort()).toEqual([...inLogic, "logicrail.yaml:5"].sort());
  });

  test("the project's tsconfig.json says how strict to be", async () => {
    const folder = tempFolder({
      "script.ts": logic["script.ts"],
      "logicrail.yaml": "project: a\nprocesses: { one: { logic: [script.ts] } }",
      "tsconfig.json":
        '{ "compilerOptions": { "strict": true, "moduleResolution": "node10", "outDir": "out", "baseUrl": "." } }',
    });
    expect(placesOf(await runCli(["check", folder, "--json"]))).toEqual(["script.ts:1"]);
  });
});

describe("with a server", () => {
  let product;
  beforeAll(async () => {
    product = await startProduct();
  });

  const route = (path, process) => ({ type: "http", path, auth: "public", processes: [process] });

  test("dev deploys each save, outlasts a broken one, and shows runs with logs and errors at their lines", async () => {
    const logicOf = (body) =>
      `import { word } from "../common/word.ts";\nexport function main(): object {\n${body}\n}\n`;
    const root = tempFolder({
      "common/word.ts": 'export const word = "one";',
      "app/logicrail.yaml": JSON.stringify({
        project: "dev",
        library: { Answer: "answer.ts" },
        processes: { answer: { logic: [{ use: "Answer" }] } },
        triggers: { answer: route("/dev", "answer") },
      }),
      "app/answer.ts": logicOf("return { word };"),
    });
    const env = {
      ...WITHOUT_SETTINGS,
      LOGICRAIL_URL: product.controlUrl,
      LOGICRAIL_TOKEN: product.token,
      NO_COLOR: "1",
    };
    const dev = await startChild(process.execPath, [BIN, "dev", join(root, "app")], { env, ready: /Watching/ });
    const shows = (text) => dev.until(() => dev.output().includes(text));
    const answer = async () => (await product.gateway("/dev", { json: {} })).body.data;
    expect(await answer()).toEqual({ word: "one" });
    await shows('result {"word":"one"}');

    writeFiles(root, { "common/word.ts": 'export const word = "two";' });
    await shows("revision 2");
    expect(await answer()).toEqual({ word: "two" });

    writeFiles(root, { "app/answer.ts": logicOf("return {;") });
    await shows("Not deployed\nanswer.ts:3:9");
    expect(await answer()).toEqual({ word: "two" });

    // As an editor does that replaces the file.
    writeFileSync(join(root, "app/answer.ts~"), logicOf('console.warn("careful", word);\nthrow new Error("no luck");'));
    renameSync(join(root, "app/answer.ts~"), join(root, "app/answer.ts"));
    await shows("revision 3");
    await answer();
    await shows("no luck");
    expect(dev.output()).toMatch(
      /error answer in .*\n {2}warn {2}careful two\n {2}Error: no luck\n +at .*answer\.ts:4:/,
    );
    expect(await dev.stop("SIGINT")).toBe("SIGINT");
  });

  test("dev says so when there is no server", async () => {
    const folder = tempFolder({ "logicrail.yaml": "" });
    expect(await runCli(["dev", folder, "--data", tempFolder()])).toMatchObject({ code: 3 });
  });

  test("a past execution becomes a case, which passes until the logic changes", async () => {
    const logic = `export async function main({ id, region }) {
      console.log({ id });
      await EventAgent.emit(["a", "007"].map((targetDID) => ({ labelName: "Seen", sourceDID: id, targetDID })));
      return { id, region };
    }`;
    const folder = await product.deploy({
      "logicrail.yaml": {
        project: "saved",
        processes: { see: { logic: ["see.js"] } },
        triggers: { see: route("/see/:region", "see") },
      },
      "see.js": logic,
    });
    const headers = { "content-type": "application/json", cookie: "secret" };
    const reply = await product.gateway("/see/eu", { body: '{"id":8202522731445525542}', headers });
    const saving = await product.cli(["test", folder, "--save", reply.headers.get("x-execution-id"), "--json"]);
    const text = readFileSync(JSON.parse(saving.stdout).file, "utf8");
    expect(text).not.toContain("secret");
    expect(parse(text)[0].expect).toMatchObject({
      result: { id: "8202522731445525542", region: "eu" },
      events: [{ target: "a" }, { target: "007" }],
    });
    expect(await runCli(["test", folder])).toMatchObject({ code: 0, stdout: expect.stringContaining("1 passed") });
    writeFiles(folder, { "see.js": logic.replace('"a"', '"b"') });
    expect(await runCli(["test", folder])).toMatchObject({ code: 1, stdout: expect.stringContaining("+   target: b") });
  });

  test("another project's library logic comes from a folder, or from the server at its pinned revision", async () => {
    const tools = (version) => ({
      "logicrail.yaml": { project: "tools", library: { Stamp: "stamp.js" }, processes: {} },
      "stamp.js": `export const main = () => ({ version: ${version} });`,
    });
    await product.deploy(tools(1));
    const folder = await product.deploy({
      "logicrail.yaml": { project: "user", processes: { stamp: { logic: [{ use: "Stamp" }] } } },
      "a.test.yaml": [{ name: "stamps", expect: { result: { version: 1 } } }],
    });
    await product.deploy(tools(2));
    const [pinned, given, neither] = await Promise.all([
      product.cli(["test", folder]),
      runCli(["test", folder, "--library", projectFolder(tools(3))]),
      runCli(["test", folder, "--data", tempFolder()]),
    ]);
    expect(pinned.code).toBe(0);
    expect(given.stdout).toContain("+ version: 3");
    expect(neither.stderr).toMatch(/logicrail.yaml:5:\d+: .*--library/);
  });
});
