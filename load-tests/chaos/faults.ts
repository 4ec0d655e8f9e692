import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/** Something that goes wrong. It resolves once the cause is over, which may be before the product has recovered. */
export interface Fault {
  name: string;
  /** `lastsMs` is for a fault that has a length. */
  strike(lastsMs: number): Promise<void>;
}

/** Numbers from 0 up to 1 that follow from the seed. */
export function seededRandom(seed: number): () => number {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed}/${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Each fault once in a random order, then each once more, so that a short run meets as many kinds as it can. */
export function scheduleFaults(faults: Fault[], count: number, random: () => number): Fault[] {
  const schedule: Fault[] = [];
  while (schedule.length < count) {
    const left = [...faults];
    while (left.length > 0) schedule.push(...left.splice(Math.floor(random() * left.length), 1));
  }
  return schedule.slice(0, count);
}

/** A process may end between being listed and being signalled. */
function signalAll(pids: number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
    }
  }
}

export function freezeFault(name: string, findPids: () => Promise<number[]>): Fault {
  return {
    name: `freeze ${name}`,
    async strike(lastsMs) {
      const pids = await findPids();
      signalAll(pids, "SIGSTOP");
      await sleep(lastsMs);
      signalAll(pids, "SIGCONT");
    },
  };
}

/** For processes that the product itself starts again. */
export function killFault(name: string, findPids: () => Promise<number[]>): Fault {
  return { name: `kill ${name}`, strike: async () => signalAll(await findPids(), "SIGKILL") };
}
