import { Problem } from "../shared/model/problem.ts";

export const EXIT = {
  /** The command was understood, and what it did or checked failed. */
  failed: 1,
  usage: 2,
  /** No server was found, or it did not answer. */
  unavailable: 3,
  /** Not signed in, or not allowed. */
  denied: 4,
} as const;

export function exitCodeOf({ status, extra }: Problem): number {
  if (extra.usage) return EXIT.usage;
  if (status === 401 || status === 403) return EXIT.denied;
  return status === 502 || status === 503 ? EXIT.unavailable : EXIT.failed;
}

/** For a command line that cannot be acted on as it was typed. */
export const usageProblem = (message: string): Problem => new Problem(400, message, { usage: true });
