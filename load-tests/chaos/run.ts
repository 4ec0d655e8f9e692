import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../tests/support/until.ts";
import { scheduleFaults, seededRandom } from "./faults.ts";
import type { Installation } from "./installation.ts";
import { loadSources, startWorkload, type Verdict } from "./workload.ts";

/** If nothing is accepted for this long after a fault, the product has not recovered by itself. */
const RECOVERY_LIMIT_MS = 120_000;

export interface ChaosOptions {
  /** Executions to get accepted, at least. */
  count: number;
  faults: number;
  /** Fixes the order and length of the faults. Where each lands in the work is up to the machine. */
  seed: number;
  /** Files in sources/. */
  sources: string[];
  /** Only faults whose name matches. */
  match?: RegExp;
  longestFaultMs: number;
  /** Stored executions of each source to read whole. */
  sample: number;
  onFault?(line: string): void;
}

/** Spreads the faults evenly over the work. One may strike while the product still recovers from the last. */
export async function runChaos(installation: Installation, options: ChaosOptions): Promise<Verdict[]> {
  const { count, match = /./, longestFaultMs, onFault } = options;
  const sources = await loadSources(options.sources);
  const known = [...installation.faults, ...sources.flatMap(([, source]) => source.faults ?? [])];
  const faults = known.filter(({ name }) => match.test(name));
  if (faults.length === 0) throw new Error(`No fault matches ${match}. There are: ${known.map(({ name }) => name)}`);

  // Work that runs far ahead of the faults would only make the run longer than it was asked to be.
  const share = count / (options.faults + 1);
  let goal = share;
  const workload = await startWorkload(installation, sources, async (accepted) => {
    if (accepted > goal + share) await sleep(200);
  });
  async function reach(accepted: number): Promise<void> {
    while (workload.accepted() < accepted) {
      const before = workload.accepted();
      await until(() => workload.accepted() > before, RECOVERY_LIMIT_MS);
    }
  }

  const random = seededRandom(options.seed);
  for (const [index, fault] of scheduleFaults(faults, options.faults, random).entries()) {
    await reach(goal);
    // Most are short, and a few outlast a lock or a lease.
    const lastsMs = Math.round(100 + random() ** 5 * longestFaultMs);
    onFault?.(`${index + 1}/${options.faults} at ${workload.accepted()}: ${fault.name} (${lastsMs} ms)`);
    await fault.strike(lastsMs);
    goal = Math.max(share * (index + 2), workload.accepted() + share / 2);
  }
  await reach(goal);
  return workload.finish(options.sample);
}
