import type { LogLine } from "../model/execution.ts";

// The SDK checks these to give logic a clear error, and the worker checks them again since it trusts no isolate.

export const LOG_LEVELS: LogLine["level"][] = ["trace", "debug", "info", "warn", "error"];

/** What a log line or an event counts for beside its text, so that empty ones are bounded too. */
export const RECORD_OVERHEAD_BYTES = 16;

export const MAX_ERROR_LENGTH = 16_384;
export const MAX_EVENT_NAME_LENGTH = 4096;
const MAX_HEADER_BYTES = 16_384;

export const HEADER_NAME = /^[!#$%&'*+.^_`|~0-9a-z-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const GATEWAY_HEADER =
  /^(connection|content-length|keep-alive|proxy-connection|te|trailer|transfer-encoding|upgrade|x-execution-.*|__proto__)$/;

export const isStatusCode = (code: unknown): boolean =>
  Number.isInteger(code) && (code as number) >= 200 && (code as number) <= 599;

/** Why a reply cannot have these headers, if it cannot. Their names are in lower case. */
export function headersFault(headers: [string, string][]): string | undefined {
  let bytes = 0;
  for (const [name, value] of headers) {
    if (!HEADER_NAME.test(name)) return `${JSON.stringify(name)} is not a header name; use letters, digits and -`;
    if (GATEWAY_HEADER.test(name)) return `The header ${name} is the gateway's own, and logic cannot set it`;
    if (!HEADER_VALUE.test(value)) {
      return `The header ${name} holds a line break, a control character or one past U+00FF; use encodeURIComponent`;
    }
    bytes += name.length + value.length + 4;
  }
  return bytes > MAX_HEADER_BYTES ? `A reply's headers may hold ${MAX_HEADER_BYTES} bytes in all` : undefined;
}
