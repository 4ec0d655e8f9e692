import { createTask, type ScheduledTask } from "node-cron";

const MINUTE_MS = 60_000;

/** Who waits for each second. */
const alarms = new Map<number, Set<() => void>>();

/**
 * All schedules share node-cron's beat, which follows the wall clock where a long timer would drift or sleep through a
 * suspend. It beats each minute, and each second only while something is due before the next minute.
 */
const [minutes, seconds] = ["0 * * * * *", "* * * * * *"].map((expression) => {
  const task = createTask(expression, ring, { timezone: "UTC" });
  task.on("execution:missed", ring);
  return task;
}) as [ScheduledTask, ScheduledTask];
const beating = new Set<ScheduledTask>();

function setBeating(task: ScheduledTask, isWanted: boolean): void {
  if (isWanted === beating.has(task)) return;
  beating[isWanted ? "add" : "delete"](task);
  void (isWanted ? task.start() : task.stop());
}

const nextMinute = (): number => (Math.floor(Date.now() / MINUTE_MS) + 1) * MINUTE_MS;

function ring(): void {
  const now = Date.now();
  for (const [at, sleepers] of alarms) {
    if (at > now && sleepers.size > 0) continue;
    alarms.delete(at);
    for (const wake of sleepers) wake();
  }
  const soon = nextMinute();
  setBeating(minutes, alarms.size > 0);
  setBeating(
    seconds,
    alarms.keys().some((at) => at < soon),
  );
}

/** Resolves at a whole second of the wall clock, or when the signal is aborted. */
export function sleepUntil(at: number, signal: AbortSignal): Promise<void> {
  // The beat starts before the time is read, so that the second cannot pass in between.
  setBeating(minutes, true);
  if (at < nextMinute()) setBeating(seconds, true);
  if (at <= Date.now() || signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const sleepers = alarms.get(at) ?? new Set();
    function wake(): void {
      signal.removeEventListener("abort", wake);
      sleepers.delete(wake);
      if (signal.aborted && sleepers.size === 0) ring();
      resolve();
    }
    alarms.set(at, sleepers.add(wake));
    signal.addEventListener("abort", wake);
  });
}
