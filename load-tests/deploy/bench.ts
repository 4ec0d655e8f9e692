// The command line as a developer meets it: help, and deploys of a small and a large project.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { projectFolder } from "../../tests/support/client.ts";
import { writeFiles } from "../../tests/support/folder.ts";
import { startProduct } from "../../tests/support/product.ts";
import { figure, median, printTable, printTarget } from "../harness/figures.ts";
import type { Suite } from "../harness/suite.ts";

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
    "round.ts": "export const round = (value: number): number => Math.round(value);\n",
    ...each((index) => [`logic/p${index}.ts`, logic(index)]),
  });
}

export const run: Suite = async ({ quick }) => {
  const product = await startProduct();
  const rows = new Map<string, number>();

  async function time(name: string, work: (round: number) => unknown, rounds = quick ? 2 : 7): Promise<void> {
    const times: number[] = [];
    for (let round = 1; round <= rounds; round++) {
      const start = performance.now();
      await work(round);
      times.push(performance.now() - start);
    }
    rows.set(name, median(times));
  }
  async function cli(...args: string[]): Promise<void> {
    const { code, stderr } = await product.cli(args);
    assert.equal(code, 0, stderr);
  }

  await time("node, doing nothing", () => execFileSync(process.execPath, ["-e", ""]));
  await time("--help", () => cli("--help"));
  await time("deploy --help", () => cli("deploy", "--help"));
  await time("projects", () => cli("projects"));
  for (const size of [1, 500]) {
    const folder = projectOf(size);
    await time(`${size}: first deploy`, () => cli("deploy", folder), 1);
    await time(`${size}: nothing changed`, () => cli("deploy", folder));
    await time(`${size}: one file changed`, async (round) => {
      writeFiles(folder, { "logic/p0.ts": logic(round) });
      await cli("deploy", folder);
      assert.deepEqual((await product.gateway(`/${size}/0`, { json: {} })).body.data, { value: round });
    });
    await time(`${size}: rollback`, (round) => cli("rollback", `size-${size}`, String(1 + (round % 2))));
  }
  await product.stop();

  const bare = rows.get("node, doing nothing") as number;
  printTable(
    "Whole commands, by the number of data processes; a changed file is timed until its route answers",
    [...rows],
    {
      command: ([name]) => name,
      median: ([, ms]) => figure(ms, " ms"),
      "times node": ([, ms]) => figure(ms / bare),
    },
  );
  printTarget((rows.get("--help") as number) < 150, "--help takes under 150 ms");
  printTarget(
    (rows.get("500: one file changed") as number) < 1250,
    "500 data processes redeploy one file in about a second",
  );
};
