import { toString as cronInWords } from "cronstrue";
import type { ReactNode } from "react";
import { duration } from "../../../../shared/model/units.ts";
import { comingTicks } from "../../../../shared/triggers/timetable.ts";
import { timingFault } from "../../../../shared/triggers/timing-fault.ts";
import { type Entry, textOf } from "../draft/project-file.ts";
import { fromNow } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";

function inWords(cron: string): string {
  try {
    return cronInWords(cron, { use24HourTimeFormat: true });
  } catch {
    // The scheduler knows a few forms that have no words.
    return cron;
  }
}

/** The next times, worked out by the scheduler's own code. */
export default function Schedule({ entry }: { entry: Entry }): ReactNode {
  const [cron, every, start, end, timezone = "UTC"] = ["cron", "every", "start", "end", "timezone"].map(
    (key) => textOf(entry[key]).trim() || undefined,
  );
  const interval = every === undefined ? undefined : duration.safeParse(every);
  const timing = {
    cron,
    every: interval?.data,
    start: start?.replace(" ", "T"),
    end: end?.replace(" ", "T"),
    timezone,
  };
  if (!cron && !every) return null;
  let ticks: string[];
  try {
    const fault = interval?.error?.issues[0] ?? timingFault(timing);
    if (fault) return <Notice tone="warn">{fault.message}</Notice>;
    ticks = comingTicks(timing, Date.now());
  } catch {
    return <Notice tone="warn">The start and the end are written like 2027-03-01T08:00.</Notice>;
  }
  const format = new Intl.DateTimeFormat("en", {
    dateStyle: "full",
    timeStyle: "medium",
    hourCycle: "h23",
    timeZone: timezone,
  });
  return (
    <Notice tone="info">
      <div className="strong">
        {cron ? inWords(cron) : `Every ${every}`} ({timezone})
      </div>
      {ticks.map((tick) => (
        <div key={tick}>
          {format.format(new Date(tick))} <span className="muted">{fromNow(tick)}</span>
        </div>
      ))}
      {ticks.length === 0 && "It has no more runs."}
    </Notice>
  );
}
