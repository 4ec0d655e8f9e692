import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { Problem } from "../../shared/model/problem.ts";

const STEADY_AFTER_MS = 2_000;
const LONGEST_PAUSE_MS = 5_000;

/** One run of a child. */
export interface Launch {
  process: ChildProcess;
  /** Resolves if and when it can do its job. */
  ready: Promise<void>;
  /** What it last complained of. */
  complaint(): string | undefined;
}

export interface Kept {
  name: string;
  /** Rejects if the first run ends before it is ready: starting it again would not help. */
  started: Promise<void>;
  /** The current run, while it is ready. */
  running(): ChildProcess | undefined;
  restarts(): number;
  /** Sends SIGTERM, and SIGKILL if it is still there after `patienceMs`. */
  stop(patienceMs: number): Promise<void>;
}

export interface KeepOptions {
  name: string;
  launch(): Launch;
  log: Logger;
  /** A cause that lies outside the child, if there is one. */
  diagnose(): string | undefined;
}

/** Starts a child again whenever it ends: at once, or after a growing pause if its runs keep failing early. */
export function keepRunning({ name, launch, log, diagnose }: KeepOptions): Kept {
  const started = Promise.withResolvers<void>();
  const stopping = new AbortController();
  let child: ChildProcess | undefined;
  let readyAt: number | undefined;
  let restarts = 0;

  async function runOnce(): Promise<string> {
    const run = launch();
    child = run.process;
    readyAt = undefined;
    run.ready.then(() => {
      readyAt = performance.now();
      log.info({ child: name, childPid: run.process.pid }, "Child started");
      started.resolve();
    });
    const end = await new Promise((resolve) => {
      run.process.once("close", (code, signal) => resolve(signal ?? `exit code ${code}`)).on("error", resolve);
    });
    child = undefined;
    return [diagnose(), run.complaint() ?? `${name} ended with ${end}`].filter(Boolean).join("\n");
  }

  async function supervise(): Promise<void> {
    for (let earlyEnds = 0; !stopping.signal.aborted; restarts++) {
      const cause = await runOnce();
      if (restarts === 0 && readyAt === undefined) return started.reject(new Problem(500, cause));
      if (stopping.signal.aborted) return;
      earlyEnds = readyAt !== undefined && performance.now() - readyAt > STEADY_AFTER_MS ? 0 : earlyEnds + 1;
      log.error({ child: name, cause }, "Child ended; starting it again");
      const pauseMs = earlyEnds && Math.min(25 * 2 ** earlyEnds, LONGEST_PAUSE_MS);
      await sleep(pauseMs, undefined, { signal: stopping.signal }).catch(() => {});
    }
  }
  const supervised = supervise();

  return {
    name,
    started: started.promise,
    running: () => (readyAt === undefined ? undefined : child),
    restarts: () => restarts,
    async stop(patienceMs) {
      stopping.abort();
      child?.kill("SIGTERM");
      child?.kill("SIGCONT");
      const impatience = setTimeout(() => {
        log.warn({ child: name }, "Child did not stop in time; killing it");
        child?.kill("SIGKILL");
      }, patienceMs);
      await supervised;
      clearTimeout(impatience);
    },
  };
}
