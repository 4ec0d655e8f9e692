// How both databases' text becomes the values that logic gets.

const TIMESTAMP = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d{1,3})(\d*))?(?:([+-]\d\d)(:\d\d)?)?$/;

export function readInteger(text: string): number | string {
  const value = Number(text);
  return Number.isSafeInteger(value) ? value : text;
}

/** ISO 8601 in UTC, with any digits past the milliseconds. `infinity` and the like stay as they are. */
export function readTimestamp(text: string): string {
  const match = TIMESTAMP.exec(text);
  if (!match) return text;
  const [, date, time, milliseconds = "", finer = "", hours = "+00", minutes = ":00"] = match;
  const isUtc = hours === "+00" && minutes === ":00";
  const seconds = isUtc ? `${date}T${time}` : new Date(`${date}T${time}${hours}${minutes}`).toISOString().slice(0, -5);
  return `${seconds}.${milliseconds.padEnd(3, "0")}${finer.replace(/0+$/, "")}Z`;
}

/** An integer past 2^53 becomes a string, as it does in a column of its own. */
export function readJson(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && /^-?\d+$/.test(source) ? readInteger(source) : value,
  );
}

export function mapNested<Value>(value: unknown, each: (value: never) => Value): unknown {
  if (value === null) return null;
  return Array.isArray(value) ? value.map((item) => mapNested(item, each)) : each(value as never);
}
