// The command line as a developer meets it: start-up, help, tests, and deploys of a small and a large project.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { startChild } from "../../tests/support/child.ts";
import { BIN, WITHOUT_SETTINGS } from "../../tests/support/cli.ts";
import { projectFolder } from "../../tests/support/client.ts";
import { tempFolder, writeFiles } from "../../tests/support/folder.ts";
import { type Product, startProduct } from "../../tests/support/product.ts";
import { figure, median, printTable, printTarget } from "../harness/figures.ts";
import type { Suite } from "../harness/suite.ts";

const CASES = 10;

const logic = (value: number): string =>
  `import { round } from "../round.ts";\nexport const main = (): object => ({ value: round(${value}) });\n`;

function projectOf(size: number): string {
  const each = <Value>(entry: (index: number) => [string, Value]): Record<string, Value> =>
    Object.fromEntries(Array.from({ length: size }, (_, index) => entry(index)));
  return projectFolder({
    "logicrail.yaml": {
      project: `size-${size}`,
      processes: each((index) => [
        `p${index}`,
        { description: `Process ${index}`, tags: ["bench"], logic: [`logic/p${index}.ts`] },
      ]),
      triggers: each((index) => [
        `t${index}`,
        { type: "http", path: `/${size}/${index}`, auth: "public", processes: [`p${index}`] },
      ]),
    },
    "cases.test.yaml": Array.from({ length: CASES }, (_, index) => ({
      name: `case ${index}`,
      process: `p${index % size}`,
      payload: { index },
      expect: { result: { value: index % size } },
    })),
    "round.ts": "export const round = (value: number): number => Math.round(value);\n",
    ...each((index) => [`logic/p${index}.ts`, logic(index)]),
  });
}

/** From saving a file until `dev` says that it is live. Saves are far enough apart that nothing is still warm. */
async function timeDev(product: Product, folder: string, size: number, rounds: number): Promise<number> {
  const env = { ...WITHOUT_SETTINGS, LOGICRAIL_URL: product.controlUrl, LOGICRAIL_TOKEN: product.token };
  const dev = await startChild(process.execPath, [BIN, "dev", folder], { env, ready: /Watching/ });
  const times: number[] = [];
  for (let round = 1; round <= rounds; round++) {
    await sleep(2200);
    const [start, before] = [performance.now(), dev.output().length];
    writeFiles(folder, { "logic/p0.ts": logic(-round) });
    while (!dev.output().includes("Deployed", before)) await once(dev.process.stdout as Readable, "data");
    times.push(performance.now() - start);
    assert.deepEqual((await product.gateway(`/${size}/0`, { json: {} })).body.data, { value: -round });
  }
  await dev.stop();
  return median(times);
}

export const run: Suite = async ({ quick, only }) => {
  const rows = new Map<string, number>();

  async function time(name: string, work: (round: number) => unknown, rounds = quick ? 2 : 5): Promise<void> {
    const times: number[] = [];
    for (let round = 1; round <= rounds; round++) {
      const start = performance.now();
      await work(round);
      times.push(performance.now() - start);
    }
    rows.set(name, median(times));
  }
  async function cli(...args: string[]): Promise<void> {
    const { code, stdout, stderr } = await product.cli(args);
    assert.equal(code, 0, stdout + stderr);
  }

  let product!: Product;
  await time("node, doing nothing", () => execFileSync(process.execPath, ["-e", ""]));
  await time("up, with a new data folder", async () => (product = await startProduct()), 1);
  await time("--help", () => cli("--help"));
  await time("deploy --help", () => cli("deploy", "--help"));
  await time("projects", () => cli("projects"));
  await time("init", () => cli("init", tempFolder()));
  for (const size of only.length > 0 ? only.map(Number) : [1, 500]) {
    const folder = projectOf(size);
    await time(`${size}: check`, () => cli("check", folder));
    await time(`${size}: test, ${CASES} cases`, () => cli("test", folder));
    await time(`${size}: first deploy`, () => cli("deploy", folder), 1);
    await time(`${size}: run`, () => cli("run", `size-${size}/p0`));
    await time(`${size}: deploy, nothing changed`, () => cli("deploy", folder));
    await time(`${size}: deploy, one file changed`, async (round) => {
      writeFiles(folder, { "logic/p0.ts": logic(round) });
      await cli("deploy", folder);
      assert.deepEqual((await product.gateway(`/${size}/0`, { json: {} })).body.data, { value: round });
    });
    rows.set(`${size}: dev, one file saved`, await timeDev(product, folder, size, quick ? 2 : 5));
    await time(`${size}: rollback`, (round) => cli("rollback", `size-${size}`, String(1 + (round % 2))));
  }
  await product.stop();
  await time("up, with those projects", () => product.start(), 1);
  await product.stop();

  const bare = rows.get("node, doing nothing") as number;
  printTable("Whole commands, by the number of data processes; a deploy is timed until its route answers", [...rows], {
    command: ([name]) => name,
    median: ([, ms]) => figure(ms, " ms"),
    "times node": ([, ms]) => figure(ms / bare),
  });
  const targets: [row: string, ms: number][] = [
    ["--help", 150],
    ["1: dev, one file saved", 300],
    [`1: test, ${CASES} cases`, 1000],
    ["500: deploy, one file changed", 1000],
  ];
  for (const [row, ms] of targets)
    if (rows.has(row)) printTarget((rows.get(row) as number) < ms, `${row}: under ${ms} ms`);
};
