export interface Repeating {
  /** Resolves when a run that has begun has ended. */
  stop(): Promise<void>;
}

/** Runs `work` now and then again `pauseMs` after each run ends. It must not reject. */
export function repeat(pauseMs: number, work: () => Promise<unknown>): Repeating {
  let timer: NodeJS.Timeout | undefined;
  let running: Promise<unknown>;
  let stopped = false;
  const run = (): void => {
    running = work().then(() => {
      if (!stopped) timer = setTimeout(run, pauseMs);
    });
  };
  run();
  return {
    async stop() {
      stopped = true;
      clearTimeout(timer);
      await running;
    },
  };
}
