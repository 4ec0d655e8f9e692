import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Command, Option } from "commander";
import type { TestOptions } from "../cases/run-project.ts";
import { examples } from "../example.ts";
import { EXIT } from "../exit.ts";
import { print, remark, safe, withProgress } from "../output.ts";

async function save(dir: string, id: string, options: TestOptions): Promise<void> {
  const [{ saveExecution }, { connect }] = await Promise.all([import("../cases/save.ts"), import("../connect.ts")]);
  const saved = await saveExecution(connect(options), dir, id);
  print(options, saved, () => `Saved ${safe(saved.file)}`);
  if (saved.toFillIn.length > 0 && !options.json)
    remark(`History does not keep agents' replies. Fill in each \`reply\` for: ${saved.toFillIn.join(", ")}`);
}

async function test(dir: string, options: TestOptions & { junit?: string }): Promise<void> {
  const verdicts = await withProgress("Building", async (onProgress) =>
    (await import("../cases/run-project.ts")).runProject(dir, options, onProgress),
  );
  const { describeVerdicts, junitOf, summaryOf } = await import("../cases/report.ts");
  if (options.junit) {
    mkdirSync(dirname(options.junit), { recursive: true });
    writeFileSync(options.junit, junitOf(verdicts));
  }
  const summary = summaryOf(verdicts);
  print(options, summary, () => describeVerdicts(verdicts));
  if (summary.failed > 0) process.exitCode = EXIT.failed;
}

export function defineTest(command: Command): void {
  command
    .argument("[dir]", "the project's folder", ".")
    .option("--match <text>", "only cases whose name, file or data process holds this")
    .option("--junit <file>", "also write a JUnit report")
    .option(
      "--library <dir>",
      "another project's folder, for its library logic; repeatable",
      (dir, dirs: string[] = []) => [...dirs, dir],
    )
    .addOption(
      new Option("--save <execution>", "write a past execution as a case instead").conflicts(["match", "junit"]),
    )
    .addHelpText(
      "after",
      examples("test shop", "test --match refund --junit report.xml", "test shop --save EXECUTION_ID"),
    )
    .action((dir: string, options: TestOptions & { save?: string }) =>
      options.save === undefined ? test(dir, options) : save(dir, options.save, options),
    );
}
