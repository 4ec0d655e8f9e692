import type { LogLine } from "../model/execution.ts";
import { byteLength } from "./bytes.ts";
import { LOG_LEVELS, RECORD_OVERHEAD_BYTES } from "./rules.ts";
import { flush, now, stringify } from "./task-state.ts";
import { RECORD } from "./wall.ts";

type Level = LogLine["level"];

/** JSON for any value: what JSON has no form for is shown rather than lost, and logging never throws. */
export function describe(value: unknown): string {
  const ancestors: unknown[] = [];
  const originals: unknown[] = [];
  function replace(this: unknown, _key: string, each: unknown): unknown {
    if (typeof each === "bigint" || typeof each === "symbol") return each.toString();
    if (typeof each !== "object" || each === null) return each;
    originals.length = ancestors.length = ancestors.lastIndexOf(this) + 1;
    if (originals.includes(each)) return "[Circular]";
    let shown: unknown = each;
    if (each instanceof Error) {
      const { name, message, stack, cause } = each;
      shown = { ...each, name, message, stack, cause };
    } else if (each instanceof Map || each instanceof Set || each instanceof Uint8Array) shown = [...each];
    originals.push(each);
    ancestors.push(shown);
    return shown;
  }
  try {
    return stringify(value, replace) ?? stringify(String(value));
  } catch (error) {
    return stringify(`[cannot be shown: ${(error as Error)?.message}]`);
  }
}

function write(level: Level, message: string, json: boolean): void {
  now.task.records += `,[${RECORD.log},"${level}",${Date.now()},${stringify(message)},${json}]`;
}

function log(level: Level, value: unknown): void {
  const { task, settings } = now;
  const room = settings.limits.maxLogs - task.logBytes;
  if (room < 0) return;
  const json = typeof value !== "string";
  const message = json ? describe(value) : value;
  const bytes = (message.length > room ? message.length : byteLength(message)) + RECORD_OVERHEAD_BYTES;
  task.logBytes += bytes;
  if (bytes <= room) write(level, message, json);
  else {
    const start = message.slice(0, Math.min(room / 3, 1024));
    if (start) write(level, `${start}…`, false);
    write("warn", `Logs were cut here: a task keeps ${settings.limitNames.maxLogs}`, false);
  }
  flush(task);
}

export const LoggingAgent = {
  ...Object.fromEntries(LOG_LEVELS.map((level) => [level, (value: unknown) => log(level, value)])),
  log(level: unknown, value: unknown): void {
    const known = LOG_LEVELS.find((each) => each === String(level).toLowerCase());
    if (!known) throw new TypeError(`${describe(level)} is not a log level; use one of ${LOG_LEVELS.join(", ")}`);
    log(known, value);
  },
};

const show = (value: unknown): string =>
  typeof value === "object" && value !== null
    ? (value instanceof Error && value.stack) || describe(value)
    : String(value);

function print(level: Level, values: unknown[]): void {
  if (values.length === 1) {
    log(level, values[0]);
    return;
  }
  const [first = "", ...rest] = values;
  const fill = (mark: string): string => (mark === "%%" ? "%" : rest.length ? show(rest.shift()) : mark);
  const start = typeof first === "string" ? first.replace(/%[sdifjoO%]/g, fill) : show(first);
  log(level, [start, ...rest.map(show)].join(" "));
}

const printer =
  (level: Level) =>
  (...values: unknown[]): void =>
    print(level, values);

export const taskConsole = {
  ...Object.fromEntries(LOG_LEVELS.map((level) => [level, printer(level)])),
  ...Object.fromEntries(["log", "dir", "table", "group", "groupCollapsed"].map((name) => [name, printer("info")])),
  ...Object.fromEntries(
    ["groupEnd", "time", "timeLog", "timeEnd", "count", "countReset"].map((name) => [name, () => {}]),
  ),
  assert(condition: unknown, ...values: unknown[]): void {
    if (!condition) print("error", ["Assertion failed", ...values]);
  },
};
