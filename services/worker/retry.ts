import type { DataProcess } from "../../shared/model/release.ts";
import type { AttemptOutcome } from "../../shared/sandbox/task.ts";

const LONGEST_WAIT_MS = 7 * 86_400_000;

/** How long to wait before another attempt, or undefined if this was the last. `made` counts this one. */
export function retryDelay(
  { attempt: { status }, retryable, retryAfterMs }: AttemptOutcome,
  made: number,
  { attempts, backoffMs, maxBackoffMs }: DataProcess["retry"],
): number | undefined {
  if (status === "success" || status === "cancelled" || retryable === false || made >= attempts) return undefined;
  if (retryAfterMs !== undefined && retryAfterMs >= 0) return Math.min(retryAfterMs, LONGEST_WAIT_MS);
  return Math.min(backoffMs * 2 ** Math.min(made - 1, 40) * (1 + Math.random() / 4), maxBackoffMs);
}
