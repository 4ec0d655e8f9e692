import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { projectOf, watchProject } from "../../tests/support/triggers.ts";
import { until } from "../../tests/support/until.ts";
import { figure, megabytes, printTable, printTarget } from "../harness/figures.ts";
import { usageDuring } from "../harness/usage.ts";
import { GREET, type Stage, undeploy } from "./stage.ts";

const COUNT = 100_000;

async function countPolls({ product }: Stage): Promise<number> {
  const metrics = await (await fetch(`${product.controlUrl}/metrics`)).text();
  return Number(/^logicrail_file_poll_seconds_count\{project="files".* (\d+)$/m.exec(metrics)?.[1] ?? 0);
}

/** Polls with hardly a pause, which leaves the garbage collector less time than the default interval does. */
export async function benchFiles(stage: Stage): Promise<void> {
  const { product, filesRoot, quick } = stage;
  const folder = join(filesRoot, "crowded");
  mkdirSync(folder);
  for (let n = 0; n < COUNT; n++) writeFileSync(join(folder, `report-${n}.csv`), "");
  const triggers = { drop: { type: "file", agent: "drops", every: "100ms" } };
  const agents = { drops: { type: "files", url: "file:crowded" } };
  await product.deploy(projectOf("files", { agents, triggers, logic: GREET }));
  const files = watchProject(product, "files");
  await files.becomes("drop", "healthy");

  async function awaitPolls(count: number): Promise<number> {
    const before = await countPolls(stage);
    const done = await until(async () => {
      await sleep(250);
      const now = await countPolls(stage);
      return now >= before + count && now;
    }, 200_000);
    return done - before;
  }
  await awaitPolls(1);
  const rows = [];
  for (let all = 0; rows.length < (quick ? 2 : 4); ) {
    const { result: polls, total } = await usageDuring(product.supervisor.pid, () => awaitPolls(quick ? 1 : 2));
    all += polls;
    rows.push({ all, polls, ...total });
  }
  const started = await files.total();
  writeFileSync(join(folder, "new.csv"), "");
  const [execution] = await files.ended(1);
  if (execution.key !== "new.csv") throw new Error(`${execution.key} ran, and not the new file`);
  await undeploy(product, "files");

  printTable("Polling a folder of 100,000 unchanged files", rows, {
    "after polls": ({ all }) => all,
    "CPU s a poll": ({ cpuSeconds, polls }) => figure(cpuSeconds / polls),
    "memory of all processes": ({ residentBytes }) => megabytes(residentBytes),
  });
  const growth = (rows.at(-1)?.residentBytes ?? 0) / (rows[0]?.residentBytes ?? 0);
  printTarget(started === 0 && growth < 1.05, `${started} executions started, and memory ended at ${figure(growth)}x`);
}
