import { CronExpressionParser } from "cron-parser";
import { LRUCache } from "lru-cache";
import { changeAround, DAY_MS, endOfOldOffset, instantOf } from "./zone.ts";

/** The keys of a schedule that decide when it is due. */
export interface Timing {
  cron?: string;
  every?: number;
  start?: string;
  end?: string;
  timezone: string;
}

/** The first tick after an instant, or Infinity if there is none. It depends on nothing but that instant. */
export type NextTick = (after: number) => number;

const NEVER = Number.POSITIVE_INFINITY;

/**
 * cron-parser only matches wall times here. Given a zone, what it answers near a clock change depends on where it
 * starts, so a scheduler that restarted in that hour would lose a tick.
 */
function cronTicks(cron: string, zone: string): NextTick {
  // Without a date it would look up the system's zone, which takes ten times as long as parsing.
  const expression = CronExpressionParser.parse(cron, { tz: "UTC", hashSeed: cron, currentDate: new Date(0) });
  const isHourly = expression.fields.hour.values.length === 24;
  function nextByOffset(after: number, offset: number): number {
    expression.reset(new Date(after + offset));
    return expression.next().getTime() - offset;
  }

  return (after) => {
    for (let from = after; ; ) {
      const change = changeAround(zone, from);
      let tick = nextByOffset(from, change.before);
      if (change.at !== NEVER) {
        // A time of day is due once, though clocks that go back show it twice. An hourly rule goes on through both.
        const repeated = isHourly ? 0 : Math.max(change.before - change.after, 0);
        const byNewOffset = nextByOffset(Math.max(from, change.at + repeated - 1), change.after);
        tick = Math.min(tick < endOfOldOffset(change) ? tick : NEVER, byNewOffset);
      }
      if (tick <= from + DAY_MS) return tick;
      // The offsets were known for a day only.
      from = tick - DAY_MS / 2;
    }
  };
}

const shared = new LRUCache<string, NextTick>({ max: 1_000 });

/** Schedules with the same rule ask the same question in the same second, which is when time is short. */
function sharedCronTicks(cron: string, zone: string): NextTick {
  const key = `${zone} ${cron}`;
  let ticks = shared.get(key);
  if (!ticks) {
    const compute = cronTicks(cron, zone);
    let last = { after: NEVER, tick: NEVER };
    ticks = (after) => {
      if (after < last.after || after >= last.tick) last = { after, tick: compute(after) };
      return last.tick;
    };
    shared.set(key, ticks);
  }
  return ticks;
}

/** Reads an ISO 8601 date or time, which is in the zone unless it has an offset. A date as `end` includes its day. */
export function boundOf(bound: "start" | "end", timing: Timing): number | undefined {
  const text = timing[bound];
  if (text === undefined) return undefined;
  if (!text.includes("T")) return instantOf(timing.timezone, Date.parse(text) + (bound === "end" ? DAY_MS - 1 : 0));
  return /(Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : instantOf(timing.timezone, Date.parse(`${text}Z`));
}

/** Throws if `cron` cannot be read. */
export function timetableOf(timing: Timing): NextTick {
  const { cron, every = 0, timezone } = timing;
  const [start = 0, end = NEVER] = [boundOf("start", timing), boundOf("end", timing)];
  const anchor = Math.ceil(start / 1000) * 1000;
  const next: NextTick = cron
    ? sharedCronTicks(cron, timezone)
    : (after) => anchor + (Math.floor((after - anchor) / every) + 1) * every;
  return (after) => {
    const tick = next(Math.max(after, start - 1));
    return tick <= end ? tick : NEVER;
  };
}

/** The last tick up to `limit`, given a tick that is not later. Halving keeps it quick after any outage. */
export function lastTick(next: NextTick, tick: number, limit: number): number {
  let [known, late] = [tick, limit];
  while (next(known) <= limit) {
    const middle = Math.floor((known + late) / 2);
    const found = next(middle);
    if (found <= limit) known = found;
    else late = middle;
  }
  return known;
}

/** The next three ticks, as far as there are any, in ISO 8601. */
export function comingTicks(timing: Timing, now: number): string[] {
  const next = timetableOf(timing);
  const ticks: string[] = [];
  for (let tick = next(now); tick !== NEVER && ticks.push(new Date(tick).toISOString()) < 3; ) tick = next(tick);
  return ticks;
}
