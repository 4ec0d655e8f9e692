import type { Cell } from "../../output.ts";

const STYLES = {
  success: "green",
  error: "red",
  timeout: "red",
  crashed: "red",
  warn: "yellow",
  running: "cyan",
  info: "none",
} as const;

/** The colour of a status or a log level. */
export const styleOf = (word: string): (typeof STYLES)[keyof typeof STYLES] | "dim" =>
  STYLES[word as keyof typeof STYLES] ?? "dim";

export const statusCell = (status: string): Cell => ({ text: status, style: styleOf(status) });

export function milliseconds(ms: number | null): string {
  if (ms === null) return "";
  return ms < 1000 ? `${Number(ms.toPrecision(3))}ms` : `${(ms / 1000).toFixed(1)}s`;
}

/** The start of a text that would not fit in a cell or on a screen. */
export const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
