import { readFileSync } from "node:fs";
import { childNameOf, processTree } from "../../tests/support/processes.ts";

/** Linux gives CPU time in hundredths of a second. */
const TICKS_PER_SECOND = 100;

export interface Usage {
  /** `supervisor`, `valkey`, `front`, `back`, `sandbox`, `worker-2`…; processes of one name are added up. */
  name: string;
  cpuSeconds: number;
  /** Pages that processes share count once for each, so a sum errs on the high side. */
  residentBytes: number;
}

function cpuSecondsOf(pid: number): number {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /, "")
      .split(" ");
    // Its own user and system time, and those of its children that have ended.
    return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
  } catch {
    return Number.NaN;
  }
}

/** What `up` and everything under it have used so far. CPU time is known only on Linux. */
export function usageOf(supervisorPid: number): Usage[] {
  const groups = Map.groupBy(processTree(supervisorPid), ({ command }) => childNameOf(command) ?? "supervisor");
  return [...groups].map(([name, processes]) => ({
    name,
    cpuSeconds: processes.reduce((sum, { pid }) => sum + (cpuSecondsOf(pid) || 0), 0),
    residentBytes: processes.reduce((sum, { residentBytes }) => sum + residentBytes, 0),
  }));
}

/** The CPU time used during `work`, and the memory held after it. */
export async function usageDuring<Result>(
  supervisorPid: number,
  work: () => Promise<Result>,
): Promise<{ result: Result; usage: Usage[]; total: Usage }> {
  const before = new Map(usageOf(supervisorPid).map(({ name, cpuSeconds }) => [name, cpuSeconds]));
  const result = await work();
  const usage = usageOf(supervisorPid).map((each) => ({
    ...each,
    cpuSeconds: each.cpuSeconds - (before.get(each.name) ?? 0),
  }));
  const sum = (key: "cpuSeconds" | "residentBytes"): number => usage.reduce((total, each) => total + each[key], 0);
  return { result, usage, total: { name: "all", cpuSeconds: sum("cpuSeconds"), residentBytes: sum("residentBytes") } };
}
