import { describe } from "./logging.ts";
import { MAX_ERROR_LENGTH } from "./rules.ts";
import { currentLogic, host, stringify } from "./task-state.ts";
import { type Frame, LOGIC_SCRIPT, RECORD } from "./wall.ts";

const BUILT_IN_CHANGED = /object is not extensible|Cannot (assign to read only|redefine) property/;
const FRESH_HINT = " (built-ins are frozen; code that changes them needs `isolation: fresh`)";

/** A stack has the frames of logic alone, at their places in its source. */
export function prepareStackTrace(error: unknown, sites: NodeJS.CallSite[]): string {
  const frames: Frame[] = [];
  for (const site of sites) {
    const script = site.getFileName();
    if (!script?.startsWith(LOGIC_SCRIPT)) continue;
    const name = `${site.isAsync() ? "async " : site.isConstructor() ? "new " : ""}${site.getFunctionName() ?? ""}`;
    frames.push([
      Number(script.slice(LOGIC_SCRIPT.length)),
      site.getLineNumber() ?? 1,
      site.getColumnNumber() ?? 1,
      name,
    ]);
  }
  return Error.prototype.toString.call(error) + (frames.length ? host("stack", stringify(frames)) : "");
}

function textOf(value: unknown): string {
  const isPlain =
    typeof value === "object" && value !== null && (value.toString ?? Object.prototype.toString) === {}.toString;
  return isPlain ? describe(value) : String(value);
}

const cut = (text: unknown): string => String(text).slice(0, MAX_ERROR_LENGTH);

/** What later logic is told of a throw. Reading the thrown value may run logic's code, which may throw again. */
export function toRailwayError(thrown: unknown): Error {
  let own: object = {};
  let prototype: object = Error.prototype;
  let name = "CustomError";
  let message = "A value was thrown that cannot be read";
  let stack: string | undefined;
  try {
    if (typeof thrown === "object") own = { ...thrown };
    if (thrown instanceof Error) {
      prototype = Object.getPrototypeOf(thrown);
      if (thrown.cause !== undefined) own = { ...own, cause: thrown.cause };
      [name, message, stack] = [cut(thrown.name), cut(thrown.message), cut(thrown.stack)];
      if (name === "TypeError" && BUILT_IN_CHANGED.test(message)) message += FRESH_HINT;
    } else message = cut(textOf(thrown));
  } catch {}
  const { id: logicPermanentIdentity, revision: logicRevision } = currentLogic();
  const fields = {
    ...own,
    name,
    message,
    stack: stack ?? `${name}: ${message}`,
    logicPermanentIdentity,
    logicRevision,
  };
  return Object.setPrototypeOf(fields, prototype);
}

/** `error` comes straight from `toRailwayError`, so its own properties are plain data. */
export function errorRecord(error: Error): string {
  const own = (key: string): unknown => Object.getOwnPropertyDescriptor(error, key)?.value;
  const [retryable, afterMs] = [own("retryable"), own("retryAfterMs")];
  const retry = `${typeof retryable === "boolean" ? retryable : null},${Number.isFinite(afterMs) ? afterMs : null}`;
  return `,[${RECORD.error},${stringify(error.name)},${stringify(error.message)},${stringify(error.stack)},${retry}]`;
}
