const cleanups = new Set<() => void>();

/** Latest first, so that a server is killed before its folder is removed. */
export function cleanUp(): void {
  for (const cleanup of [...cleanups].reverse()) cleanup();
  cleanups.clear();
}

/** Runs when the test file ends, or the process, whichever is first. */
export function atEnd(cleanup: () => void): void {
  cleanups.add(cleanup);
}

process.on("exit", cleanUp);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
