import { globSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { dirname } from "node:path";
import { Argument, Command } from "commander";
import { cleanUp } from "../tests/support/cleanup.ts";
import type { Suite } from "./harness/suite.ts";

const suites = globSync("*/bench.ts", { cwd: import.meta.dirname })
  .map(dirname)
  .sort();

const command = new Command("npm run bench --")
  .addArgument(
    new Argument("[suite...]", `${suites.join(", ")}, or all; SUITE:A,B runs only those rows`).default(["spine"]),
  )
  .option("--quick", "short runs, for tuning", false)
  .option("--product-only", "leave the peers out", false)
  .parse();
const options = command.opts<{ quick: boolean; productOnly: boolean }>();
const [asked] = command.processedArgs as [string[]];
const chosen = asked.flatMap((each) => (each === "all" ? suites : each)).map((each) => each.split(":"));
const unknown = chosen.find(([name = ""]) => !suites.includes(name));
if (unknown) command.error(`There is no suite ${unknown[0]}. There are: ${suites.join(", ")}`);

console.log(`${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}`);
for (const [name, rows] of chosen) {
  console.log(`\n# ${name}`);
  const { run }: { run: Suite } = await import(`./${name}/bench.ts`);
  await run({ ...options, only: rows?.split(",") ?? [] });
  cleanUp();
}
process.exit(0);
