import type { ResolvedAgent } from "./resolve.ts";

const LONGEST_REASON = 2000;

/** An error with a `code` that logic can test for. */
export function failure(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

type Fault = Error & { code?: unknown };

/** Why a driver failed, with the server's own code, and without the agent's secrets. */
export function explain(error: unknown, agent?: ResolvedAgent): { reason: string; code?: string } {
  // Node reports a host with several addresses as an AggregateError without a message.
  const fault = (error instanceof AggregateError && !error.message ? error.errors[0] : error) as Fault;
  const hide = (text: string): string => agent?.redactor("errors").text(text) ?? text;
  const message = hide(String(fault.message ?? fault).trim()).slice(0, LONGEST_REASON);
  if (fault.code === undefined || fault instanceof DOMException) return { reason: message };
  const code = hide(String(fault.code));
  return { reason: message.includes(code) ? message : `${message} (${code})`, code };
}

/** The error that logic catches. Wrong arguments stay a TypeError. */
export function callError(error: unknown, call: { name: string; method: string; agent?: ResolvedAgent }): Error {
  const { reason, code } = explain(error, call.agent);
  const name = error instanceof TypeError && code === undefined ? "TypeError" : "AgentError";
  const message = `Agent "${call.name}", ${call.method}: ${reason}`;
  const isFinal = (error as { retryable?: unknown }).retryable === false;
  const details = {
    name,
    agent: call.name,
    call: call.method,
    ...(code && { code }),
    ...(isFinal && { retryable: false }),
  };
  return Object.assign(new Error(message), details);
}
