// Rows: `ingest`, `bodies`, `kills`, and the sizes `1`, `10` and `100`, in millions of events. The largest takes half an
// hour and 20 GB to load; HISTORY_BENCH_FOLDER names a folder in which to keep the data for the next run.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { tempFolder } from "../../tests/support/folder.ts";
import { figure, printTable, printTarget } from "../harness/figures.ts";
import type { Suite } from "../harness/suite.ts";
import { measureIngest } from "./ingest.ts";
import { killMidInsert } from "./kills.ts";
import { BASELINE, INGEST_RATE, type Measured, measureQueries, QUERIES } from "./queries.ts";

const GENERATE = fileURLToPath(new URL("generate.ts", import.meta.url));

function report(measured: Map<number, Measured>): void {
  const times = ({ medians }: Measured, name: string): number =>
    Number(medians.get(name)) / Number(medians.get(BASELINE));
  const columns = [...measured].map(([millions, each]) => [
    `${millions} million`,
    (name: string) => `${figure(each.medians.get(name), " ms")} (${figure(times(each, name), "x")})`,
  ]);
  const names = [BASELINE, ...QUERIES.map(({ name }) => name)];
  printTable(`Medians, while ${INGEST_RATE} executions a second arrive`, names, {
    query: (name) => name,
    ...Object.fromEntries(columns),
  });

  const [largest, before] = [...measured.values()].reverse() as [Measured, Measured?];
  console.log(
    `\nOn disk: ${figure(largest.bytes.event)} bytes an event, ${figure(largest.bytes.execution)} an execution`,
  );
  for (const { name, target } of QUERIES) {
    if (!target) continue;
    printTarget(times(largest, name) <= target, `${name}: at most ${target}x`);
    if (before)
      printTarget(times(largest, name) <= 2 * times(before, name), `${name}: not doubled from the size before`);
  }
}

async function reportKills(kills: number): Promise<void> {
  const { journaled, stored } = await killMidInsert(kills);
  printTarget(
    Object.values(stored).every((count) => count === journaled),
    `killed ${kills} times in the middle of a batch: ${journaled} journaled, and stored ${JSON.stringify(stored)}`,
  );
}

export const run: Suite = async ({ quick, only }) => {
  const rows = only.length > 0 ? only : ["ingest", "bodies", "kills", "1", ...(quick ? [] : ["10", "100"])];
  if (rows.includes("ingest")) await measureIngest(quick ? 6 : 20, 20_000, 100);
  if (rows.includes("bodies")) await measureIngest(quick ? 6 : 20, 300, 100_000);
  if (rows.includes("kills")) await reportKills(quick ? 5 : 50);

  const root = process.env.HISTORY_BENCH_FOLDER ?? tempFolder();
  const measured = new Map<number, Measured>();
  for (const millions of rows.map(Number).filter(Boolean)) {
    const folder = join(root, String(millions));
    const events = millions * 1e6;
    execFileSync(process.execPath, [GENERATE, folder, quick ? "1000000" : "10000000", String(events)], {
      stdio: "inherit",
    });
    measured.set(millions, await measureQueries(folder, events, quick ? 11 : 21));
  }
  if (measured.size > 0) report(measured);
};
