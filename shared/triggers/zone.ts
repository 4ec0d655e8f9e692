// A wall time is what a zone's clocks show, written as the epoch milliseconds at which clocks in UTC show the same.

export const DAY_MS = 86_400_000;

/** A zone's offsets in the two days around an instant. No zone changes its clocks twice in that span. */
export interface ClockChange {
  before: number;
  after: number;
  /** The first instant of the new offset. Infinity if the clocks do not change. */
  at: number;
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** Throws a RangeError if there is no such zone. */
export function offsetAt(timeZone: string, instant: number): number {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(instant)) ?? [];
  return (sign === "-" ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
}

export function changeAround(zone: string, instant: number): ClockChange {
  let [early, late] = [instant - DAY_MS, instant + DAY_MS];
  const [before, after] = [offsetAt(zone, early), offsetAt(zone, late)];
  if (before === after) return { before, after, at: Number.POSITIVE_INFINITY };
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (offsetAt(zone, middle) === before) early = middle;
    else late = middle;
  }
  return { before, after, at: late };
}

/** Wall times are read by the old offset until here: one that is skipped comes that much later, one shown twice comes first. */
export const endOfOldOffset = ({ before, after, at }: ClockChange): number => at + Math.max(after - before, 0);

export function instantOf(zone: string, wallTime: number): number {
  const change = changeAround(zone, wallTime);
  return wallTime - (wallTime - change.before < endOfOldOffset(change) ? change.before : change.after);
}
