/** One Ctrl-C arrives several times over when npm and a launcher each pass it on. */
const ECHO_MS = 1_000;

/** Resolves when the process is asked to stop. Asking again with Ctrl-C ends it at once. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    let askedAt: number | undefined;
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) {
      process.on(signal, () => {
        askedAt ??= performance.now();
        if (signal === "SIGINT" && performance.now() - askedAt > ECHO_MS) process.exit(130);
        resolve();
      });
    }
  });
}
