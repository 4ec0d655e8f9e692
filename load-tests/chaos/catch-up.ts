import { setTimeout as sleep } from "node:timers/promises";

/** Longer than any lease or session, so a trigger that has not moved for this long is stuck. */
const STUCK_AFTER_MS = 90_000;

/** Waits until a trigger has got through `goal` of its input. What a stuck one leaves is for the audit to report. */
export async function catchUp(goal: number, readProgress: () => Promise<number>): Promise<void> {
  for (let [progress, movedAt] = [0, Date.now()]; progress < goal && Date.now() - movedAt < STUCK_AFTER_MS; ) {
    await sleep(100);
    const now = await readProgress().catch(() => 0);
    if (now > progress) [progress, movedAt] = [now, Date.now()];
  }
}
