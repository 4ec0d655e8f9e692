import { existsSync, globSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { Command } from "commander";
import { describe, expect, test } from "vitest";
import { casesJsonSchema } from "../cli/cases/schema.ts";
import { COMMANDS } from "../cli/commands.ts";
import { findProgram } from "../infra/toolchain/find-program.js";
import { parseProject } from "../shared/project/parse.ts";
import { projectJsonSchema } from "../shared/project/schema.ts";
import { startChild } from "./support/child.ts";
import { BIN, ROOT, WITHOUT_SETTINGS } from "./support/cli.ts";
import { tempFolder } from "./support/folder.ts";
import { freePort } from "./support/ports.ts";
import { apiPage, cliPage, schemaPage } from "./support/reference.ts";
import { createUnit } from "./support/services.ts";
import { startValkey } from "./support/valkey.ts";

const FENCE = /^```(\w*) ?(.*)\n([\s\S]*?)^```$/gm;
const PAGES = globSync(["*.md", "docs/**/*.md"], { cwd: ROOT });
const read = (page) => readFileSync(resolve(ROOT, page), "utf8");
const blocksOf = (page) =>
  Array.from(read(page).matchAll(FENCE), ([, language, file, text]) => ({ language, file, text }));

/** What a reader would do: these run in a terminal of their own, and the reader goes on once they print this. */
const KEPT_RUNNING = { "npm start": "Logicrail is up", "logicrail up": "Logicrail is up", "logicrail dev": "Watching" };

/** An event trigger's work ends a moment after the request that caused it. */
const SETTLE = `until logicrail executions list --json | node -e '
  const { items } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
  process.exit(items.every((each) => each.completedAt) ? 0 : 1)'; do sleep 0.1; done`;

function scriptOf({ language, file, text }, index, logs) {
  if (file) return `cat > ${file} <<'END'\n${text}END`;
  if (language !== "sh") return "";
  const lines = text.split("\n").map((line) => {
    const [, ready] = Object.entries(KEPT_RUNNING).find(([start]) => line.startsWith(start)) ?? [];
    if (line.startsWith("logicrail lineage")) return `${SETTLE}\n${line}`;
    if (!ready) return line === "npm test" ? "" : line;
    const log = `"${logs}/${index}"`;
    return `${line.replace(/ +#.*/, "")} > ${log} 2>&1 &
      until grep -qs "${ready}" ${log}; do kill -0 $! || { cat ${log}; exit 1; }; sleep 0.1; done`;
  });
  return `echo "@@${index}@@"\n${lines.join("\n")}`;
}

/** Runs a page's `sh` blocks in one shell, after writing each block that names a file. Gives what each one printed. */
async function follow(page, cwd) {
  const [port, controlPort, logs] = [await freePort(), await freePort(), tempFolder()];
  const blocks = blocksOf(page);
  const script = ["trap 'kill $(jobs -p); wait' EXIT", ...blocks.map((block, index) => scriptOf(block, index, logs))];
  const PATH = [dirname(BIN), dirname(process.execPath), process.env.PATH, dirname(await findProgram("curl"))].join(
    delimiter,
  );
  const settings = {
    LOGICRAIL_DATA: join(logs, "data"),
    LOGICRAIL_PORT: `${port}`,
    LOGICRAIL_CONTROL_PORT: `${controlPort}`,
  };
  const shell = await startChild("bash", ["-ec", `exec 2>&1\n${script.join("\n").replaceAll(":7400", `:${port}`)}`], {
    cwd,
    env: { ...WITHOUT_SETTINGS, ...settings, PATH, NO_COLOR: "1", no_proxy: "127.0.0.1" },
  });
  expect(await shell.exited, shell.output()).toBe(0);
  return blocks.map((block, index) => ({ ...block, output: shell.output().split(`@@${index}@@`)[1]?.split("@@")[0] }));
}

describe.concurrent("the commands work as written", { timeout: 180_000 }, () => {
  test("in the README", async () => {
    const [, data] = /`data` is `(.*?)`/.exec(read("README.md"));
    expect((await follow("README.md", ROOT)).map(({ output }) => output).join("")).toContain(`"data":${data}`);
  });

  test("in the tutorial, and print what it shows", async () => {
    const blocks = await follow("docs/tutorial.md", tempFolder());
    const shown = blocks.flatMap(({ language, text }, index) =>
      language === "text"
        ? text
            .trim()
            .split("\n")
            .map((line) => [line, blocks[index - 1].output])
        : [],
    );
    expect(shown.length).toBeGreaterThan(5);
    for (const [line, output] of shown) expect(output).toContain(line);
  });
});

test("each whole project file in the manual is valid", () => {
  const files = PAGES.flatMap(blocksOf).filter(({ text }) => /^project: /m.test(text) && /^processes:/m.test(text));
  expect(files.length).toBeGreaterThan(3);
  for (const { text } of files) expect(() => parseProject(text, {}), text).not.toThrow();
});

describe("the reference is current; `npm test -- tests/docs.test.ts -u` rewrites it", () => {
  const holds = (text, name) => expect(text).toMatchFileSnapshot(`../docs/reference/${name}.md`);

  test("the project file", () => {
    const intro = "[The project file](../project-file.md) says how values are read.";
    return holds(schemaPage("Keys of logicrail.yaml", intro, "Top level", projectJsonSchema()), "project-file");
  });

  test("test cases", () => {
    const intro =
      "A `*.test.yaml` file is a list of cases. [Developing](../developing.md#test-cases) explains mocks and matchers.";
    return holds(schemaPage("Keys of a test case", intro, "A case", casesJsonSchema().items), "test-cases");
  });

  test("the commands", async () => {
    const commands = Object.values(COMMANDS)
      .flat()
      .map(async ({ name, summary, define }) => {
        const command = new Command(name).description(summary);
        await define(command);
        return command;
      });
    await holds(cliPage(await Promise.all(commands)), "commands");
  });

  test("the control API", async () => {
    const unit = await createUnit({ redisUrl: (await startValkey()).url });
    await unit.serve(["control", "history"]);
    await holds(apiPage((await (await fetch(`${unit.controlUrl}/openapi.json`)).json()).paths), "control-api");
  });
});

test("every link leads to a file and a heading that exist", () => {
  const prose = (page) => read(page).replace(FENCE, "");
  const anchorsOf = (page) =>
    Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    Array.from(prose(page).matchAll(/\]\((?![a-z]+:)([^)\s]+)\)/g), ([, link]) => link)
      .filter((link) => {
        const [path, anchor] = link.split("#");
        const target = path ? resolve(ROOT, dirname(page), path) : resolve(ROOT, page);
        return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});
