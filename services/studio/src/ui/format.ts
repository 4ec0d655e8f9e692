import { parseExactJson } from "../../../../shared/api/json.ts";

const twoDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const dateTime = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

const UNITS = [
  ["day", "d", 86_400_000],
  ["hour", "h", 3_600_000],
  ["minute", "min", 60_000],
  ["second", "s", 1_000],
] as const;

export const count = (value: number): string => value.toLocaleString("en");

export const rounded = (value: number): string => twoDigits.format(value);

export const plural = (amount: number, one: string, many = `${one}s`): string =>
  `${count(amount)} ${amount === 1 ? one : many}`;

export const percent = (share: number): string => `${rounded(share * 100)}%`;

export function elapsed(ms: number): string {
  const [, unit, size] = UNITS.find(([, , each]) => ms >= each) ?? ["", "ms", 1];
  return `${rounded(Math.round((ms / size) * 100) / 100)} ${unit}`;
}

export function fromNow(time: string): string {
  const ms = Date.parse(time) - Date.now();
  const unit = UNITS.find(([, , size]) => Math.abs(ms) >= size);
  return unit ? relative.format(Math.trunc(ms / unit[2]), unit[0]) : "now";
}

/** In the browser's time zone. */
export const moment = (time: string | number): string => dateTime.format(new Date(time));

/** The random end of an id. Its start is a time, which neighbours share. */
export const shortId = (id: string): string => id.slice(-8);

/** Indents JSON without changing a digit. Any other text stays as it is. */
export function indented(text: string): string {
  try {
    return JSON.stringify(parseExactJson(text.trim()), null, 2);
  } catch {
    return text;
  }
}

export const isId = (text: string | undefined): text is string =>
  /^\s*[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\s*$/i.test(text ?? "");

export const clock = (time: string | number): string =>
  `${new Date(time).toTimeString().slice(0, 8)}.${String(new Date(time).getMilliseconds()).padStart(3, "0")}`;
