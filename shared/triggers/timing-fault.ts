import { boundOf, type Timing, timetableOf } from "./timetable.ts";
import { offsetAt } from "./zone.ts";

const FIELDS = 'five fields (minute, hour, day of month, month, weekday) as in "30 2 * * *", or six with seconds first';

type Fault = { key: keyof Timing; message: string };

function cronFault(cron: string): string | undefined {
  const count = cron.split(/\s+/).length;
  if (!cron.startsWith("@") && count !== 5 && count !== 6) return `expected ${FIELDS}; got ${JSON.stringify(cron)}`;
  try {
    timetableOf({ cron, timezone: "UTC" })(0);
    return undefined;
  } catch (error) {
    const { message } = error as Error;
    return /explicit day of month|loop limit/.test(message)
      ? `"${cron}" is never due, since none of its months has such a day; L is a month's last day`
      : `"${cron}" cannot be read (${message}); expected ${FIELDS}`;
  }
}

/** Why a schedule could not run, if it could not. */
export function timingFault(timing: Timing): Fault | undefined {
  const { cron, every, timezone } = timing;
  if ((cron === undefined) === (every === undefined)) {
    return { key: "every", message: 'a schedule needs exactly one of `cron` ("30 2 * * *") and `every` (5m)' };
  }
  if (every !== undefined && (every === 0 || every % 1000 !== 0)) {
    return { key: "every", message: "expected a whole number of seconds, 1s at least" };
  }
  try {
    offsetAt(timezone, 0);
  } catch {
    return {
      key: "timezone",
      message: `there is no time zone "${timezone}"; expected a name such as Europe/London or UTC`,
    };
  }
  const message = cron === undefined ? undefined : cronFault(cron);
  if (message) return { key: "cron", message };
  if ((boundOf("end", timing) ?? Number.POSITIVE_INFINITY) < (boundOf("start", timing) ?? 0)) {
    return { key: "end", message: "the end comes before the start" };
  }
  return undefined;
}
