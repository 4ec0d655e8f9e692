import { z } from "zod";

const MILLISECONDS = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const BYTES = { b: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30 };
const QUANTITY = /^(\d+(?:\.\d+)?) ?([a-z]*)$/;

function amountOf(text: string, units: Record<string, number>): number | undefined {
  const [, amount, unit = ""] = QUANTITY.exec(text.trim().toLowerCase()) ?? [];
  if (amount === undefined || !Object.hasOwn(units, unit)) return undefined;
  const value = Math.round(Number(amount) * (units[unit] as number));
  return Number.isSafeInteger(value) ? value : undefined;
}

function quantity<T>(example: string, read: (text: string) => T | undefined): z.ZodType<T, string | number> {
  return z.union([z.string(), z.number()], `expected ${example}`).transform((input, context) => {
    const value = read(String(input));
    if (value !== undefined) return value;
    context.addIssue({ code: "custom", message: `expected ${example}, got ${JSON.stringify(input)}` });
    return z.NEVER;
  });
}

/** Reads `500ms`, `30s`, `5m`, `2h` or `7d` as milliseconds. */
export const duration = quantity("a duration such as 500ms, 30s, 5m, 2h or 7d", (text) => amountOf(text, MILLISECONDS));

/** Reads `32KB`, `16MB`, `1GB` or a plain number as bytes. A kilobyte is 1,024 bytes. */
export const size = quantity("a size such as 32KB, 16MB or 1GB", (text) => amountOf(text, { ...BYTES, "": 1 }));

export interface Rate {
  count: number;
  perMs: number;
}

/** Reads `100/s`, `10/m` or `5/30s`. */
export const rate = quantity<Rate>("a rate such as 100/s, 10/m or 5/30s", (text) => {
  const [, count, period = ""] = /^([1-9]\d{0,8}) ?\/ ?(.+)$/.exec(text.trim()) ?? [];
  const perMs = amountOf(period, MILLISECONDS) ?? amountOf(`1${period}`, MILLISECONDS);
  return count && perMs ? { count: Number(count), perMs } : undefined;
});

function inLargestUnit(value: number, units: Record<string, number>): [number, string] {
  const entries = Object.entries(units);
  const [unit, factor] = entries.findLast(([, each]) => value >= each && value % each === 0) ?? entries[0] ?? ["", 1];
  return [value / factor, unit];
}

export function formatDuration(ms: number): string {
  return inLargestUnit(ms, MILLISECONDS).join("");
}

export function formatSize(bytes: number): string {
  const [amount, unit] = inLargestUnit(bytes, BYTES);
  return unit === "b" ? `${amount} bytes` : `${amount} ${unit.toUpperCase()}`;
}
