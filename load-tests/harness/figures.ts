import { type Cell, table } from "../../cli/output.ts";

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

/** Three significant digits, which is more than a shared machine repeats. */
export function figure(value: number | undefined, unit = ""): string {
  if (value === undefined || Number.isNaN(value)) return "-";
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 }) + unit;
}

export const megabytes = (bytes: number): string => figure(bytes / 2 ** 20, " MB");

export function printTable<Row>(title: string, rows: Row[], columns: Record<string, (row: Row) => Cell>): void {
  console.log(`\n${title}\n${table(rows, columns)}`);
}

/** A missed target is reported and does not fail the run, since speed depends on the machine. */
export function printTarget(isMet: boolean, text: string): void {
  console.log(`${isMet ? "met   " : "MISSED"}  ${text}`);
}
