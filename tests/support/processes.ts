import { execFileSync } from "node:child_process";

export interface ProcessEntry {
  pid: number;
  parent: number;
  residentBytes: number;
  command: string;
}

/** Every live process on the machine. */
export function listProcesses(): ProcessEntry[] {
  const listing = execFileSync("ps", ["-Aww", "-o", "pid=,ppid=,rss=,stat=,args="], { encoding: "utf8" });
  return [...listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(
    ([, pid, parent, kb, command = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      residentBytes: Number(kb) * 1024,
      command,
    }),
  );
}

/** A process and all that it started. */
export function processTree(pid: number, all = listProcesses()): ProcessEntry[] {
  const below = all.filter((each) => each.parent === pid).flatMap((each) => processTree(each.pid, all));
  return [...all.filter((each) => each.pid === pid), ...below];
}

/** `valkey`, `sandbox`, or the supervisor's name for a child that runs services. */
export function childNameOf(command: string): string | undefined {
  if (command.includes("logicrail-tether")) return undefined;
  if (/(valkey|redis)-server/.test(command)) return "valkey";
  return command.includes("shared/sandbox/") ? "sandbox" : /child-main\.ts (\S+)/.exec(command)?.[1];
}

/** The sandbox processes under a worker, or under a whole `up`. */
export function sandboxPids(pid: number): number[] {
  return processTree(pid)
    .filter(({ command }) => childNameOf(command) === "sandbox")
    .map((each) => each.pid);
}
