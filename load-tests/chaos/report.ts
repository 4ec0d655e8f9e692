import { printTable } from "../harness/figures.ts";
import { FAULT_KINDS } from "./ledger.ts";
import { findingsOf, type Verdict } from "./workload.ts";

/** Gives whether history agreed with every ledger. */
export function printVerdicts(verdicts: Verdict[]): boolean {
  const counts: Record<string, (verdict: Verdict) => number> = {
    accepted: (each) => each.accepted,
    unknown: (each) => each.unknown,
    refused: (each) => each.refused,
    stored: (each) => each.executions,
    ...Object.fromEntries(FAULT_KINDS.map((kind) => [kind, (each: Verdict) => each.findings[kind].length])),
  };
  const rows = [...verdicts.map((each) => ({ name: each.source, of: [each] })), { name: "all", of: verdicts }];
  const columns = Object.entries(counts).map(([heading, countOf]) => [
    heading,
    ({ of }: { of: Verdict[] }) => of.reduce((sum, each) => sum + countOf(each), 0).toLocaleString("en-US"),
  ]);
  printTable("The ledger and history", rows, { source: ({ name }) => name, ...Object.fromEntries(columns) });
  const findings = findingsOf(verdicts);
  for (const line of findings) console.log(line);
  return findings.length === 0;
}
