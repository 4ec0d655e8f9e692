import { type Level, type Logger, pino } from "pino";

/** One JSON object a line on standard output. Writes are synchronous, so the last lines before a crash are kept. */
export function createLog({ level, name }: { level: Level | "silent"; name: string }): Logger {
  return pino(
    {
      level,
      base: { name, pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    // A log file on a full disk must not end the service.
    pino.destination({ sync: true, maxLength: 2 ** 20 }).on("error", () => {}),
  );
}
