import { writeFileSync } from "node:fs";
import { Command, Option } from "commander";
import { duration } from "../../shared/model/units.ts";
import type { StartInstallation } from "./installation.ts";
import { printVerdicts } from "./report.ts";
import { type ChaosOptions, runChaos } from "./run.ts";
import { moduleNames } from "./workload.ts";

const sources = moduleNames("sources");
const { layout, log, longest, ...options } = new Command("npm run chaos --")
  .option("--count <n>", "executions to get accepted", Number, 1_000_000)
  .option("--faults <n>", "faults to cause", Number, 200)
  .option("--seed <n>", "fixes the order and length of the faults", Number, 1)
  .option("--longest <duration>", "the longest freeze or outage", (text) => duration.parse(text), 15_000)
  .option("--match <pattern>", "only faults whose name matches", (text) => new RegExp(text))
  .option("--sample <n>", "stored executions of each source to read whole", Number, 500)
  .addOption(new Option("--layout <name>", "how the product runs").choices(moduleNames("layouts")).default("up"))
  .addOption(new Option("--sources <file...>", "where work comes from").choices(sources).default(sources))
  .option("--log <file>", "where to write the product's log", "chaos.log")
  .parse()
  .opts<Omit<ChaosOptions, "longestFaultMs"> & { layout: string; log: string; longest: number }>();

const { startInstallation }: { startInstallation: StartInstallation } = await import(`./layouts/${layout}.ts`);
const installation = await startInstallation();
process.once("exit", () => writeFileSync(log, installation.output()));
const onFault = (line: string): void => console.log(new Date().toISOString(), line);
const isSound = printVerdicts(await runChaos(installation, { ...options, longestFaultMs: longest, onFault }));
console.log(
  `\n${isSound ? "Passed" : "FAILED"}: layout ${layout}, seed ${options.seed}, ${options.faults} faults, ${Math.round(process.uptime())} s`,
);
process.exit(isSound ? 0 : 1);
