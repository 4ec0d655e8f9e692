import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { duration } from "../../shared/model/units.ts";
import { startProduct } from "../../tests/support/product.ts";
import { printVerdicts } from "../chaos/report.ts";
import { loadSources, moduleNames, startWorkload } from "../chaos/workload.ts";
import { median, megabytes, printTable } from "../harness/figures.ts";
import { type Usage, usageOf } from "../harness/usage.ts";
import { runChores } from "./chores.ts";

const SAMPLES = 240;
const QUARTERS = [0, 1, 2, 3];
/** Heaps and allocators breathe by about this much with no leak. */
const SLACK = { share: 0.1, bytes: 20 * 2 ** 20 };

const options = new Command("npm run soak --")
  .option("--for <duration>", "how long to keep the load up", (text) => duration.parse(text), 20 * 60_000)
  .option("--rate <n>", "good executions a second", Number, 1_000)
  .parse()
  .opts<{ for: number; rate: number }>();

const product = await startProduct();
const installation = {
  client: product,
  gatewayUrls: [product.gatewayUrl],
  faults: [],
  output: product.supervisor.output,
};
const sources = (await loadSources(moduleNames("sources"))).filter(([, source]) => !source.isRemembered);
let nextSlot = 0;
const workload = await startWorkload(installation, sources, () => {
  nextSlot = Math.max(nextSlot, performance.now()) + 1000 / options.rate;
  return sleep(Math.max(0, nextSlot - performance.now()));
});
const end = new AbortController();
const chores = runChores(product, end.signal);
const pidsAtStart = product.pids();

const samples: Usage[][] = [];
for (const startedAt = Date.now(); samples.length < SAMPLES; ) {
  await sleep(Math.max(0, startedAt + (options.for * (samples.length + 1)) / SAMPLES - Date.now()));
  const usage = usageOf(product.supervisor.pid);
  if (samples.push(usage) % 12 > 0) continue;
  const memory = usage.map(({ name, residentBytes }) => `${name} ${megabytes(residentBytes)}`);
  console.log(
    `${Math.round((Date.now() - startedAt) / 1000)} s, ${workload.accepted()} accepted: ${memory.join(", ")}`,
  );
}
end.abort();
const failures = new Set(await chores);
for (const [name, pid] of Object.entries(product.pids()))
  if (pidsAtStart[name] !== pid) failures.add(`${name} was restarted`);

const rows = [...new Set(samples.flat().map(({ name }) => name))].map((name) => {
  const series = samples.map((usage) => usage.find((each) => each.name === name)?.residentBytes ?? 0);
  const quarters = QUARTERS.map((at) => median(series.slice((at * SAMPLES) / 4, ((at + 1) * SAMPLES) / 4)));
  const [, warm = 0, , last = 0] = quarters;
  return { name, quarters, peak: Math.max(...series), isLevel: last <= warm * (1 + SLACK.share) + SLACK.bytes };
});
printTable(
  "Median resident memory in each quarter of the run. The first is warm-up; the last is held to the second.",
  rows,
  {
    "": ({ name }) => name,
    ...Object.fromEntries(
      QUARTERS.map((at) => [`q${at + 1}`, (row: { quarters: number[] }) => megabytes(row.quarters[at] ?? 0)]),
    ),
    peak: ({ peak }) => megabytes(peak),
    level: ({ isLevel }) => (isLevel ? "yes" : "NO"),
  },
);

const isSound =
  printVerdicts(await workload.finish(200)) && failures.size === 0 && rows.every(({ isLevel }) => isLevel);
for (const failure of failures) console.log(failure);
console.log(isSound ? "\nPassed" : "\nFAILED");
process.exit(isSound ? 0 : 1);
