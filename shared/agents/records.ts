import type { CallRecord } from "../model/execution.ts";

const KEPT_CALLS = 200;
/** Failures are what a reader looks for, so some are kept past the first bound. */
const KEPT_FAILURES = 50;
const LONGEST_TEXT = 500;

export interface CallLog {
  add(logic: number, record: CallRecord): void;
  /** For each logic of the chain, its calls in the order begun, and one record that sums up those left out. */
  list(): CallRecord[][];
}

export function createCallLog(chainLength: number): CallLog {
  const kept = Array.from({ length: chainLength }, (): CallRecord[] => []);
  const leftOut: { count: number; failed: number; startedAt: number; durationMs: number }[] = [];
  let count = 0;
  return {
    add(logic, record) {
      if (count < KEPT_CALLS + (record.error === undefined ? 0 : KEPT_FAILURES)) {
        count++;
        record.target = record.target.slice(0, LONGEST_TEXT);
        if (record.error) record.error = record.error.slice(0, LONGEST_TEXT);
        kept[logic]?.push(record);
        return;
      }
      leftOut[logic] ??= { count: 0, failed: 0, startedAt: record.startedAt, durationMs: 0 };
      leftOut[logic].count++;
      leftOut[logic].durationMs += record.durationMs;
      if (record.error !== undefined) leftOut[logic].failed++;
    },
    list() {
      for (const records of kept) records.sort((a, b) => a.startedAt - b.startedAt);
      leftOut.forEach(({ count, failed, startedAt, durationMs }, logic) => {
        const error = failed > 0 ? { error: `${failed} of them failed` } : {};
        const target = `${count} more calls; a task lists its first ${KEPT_CALLS}`;
        kept[logic]?.push({
          agent: "(all)",
          call: "(more)",
          target,
          startedAt,
          durationMs: Math.round(durationMs),
          ...error,
        });
      });
      return kept;
    },
  };
}
