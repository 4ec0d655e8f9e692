import type { Bridge } from "./bridge.ts";
import { kindOf } from "./bytes.ts";

interface Options {
  wait?: boolean;
  delay?: string | number;
}

export function create(bridge: Bridge): object {
  async function invokeAll(process: string, payloads: unknown[], options?: Options | null): Promise<unknown[]> {
    if (typeof process !== "string") throw new TypeError(`Name the data process with a string, not ${kindOf(process)}`);
    if (!Array.isArray(payloads)) throw new TypeError(`invokeAll takes an array of payloads, not ${kindOf(payloads)}`);
    const { value } = await bridge.call<unknown[]>("process", "invoke", {
      process,
      payloads: Array.from(payloads, (payload) => JSON.stringify(payload) ?? "{}"),
      wait: Boolean(options?.wait),
      delay: options?.delay ?? undefined,
    });
    return value;
  }
  const invoke = async (process: string, payload?: unknown, options?: Options | null): Promise<unknown> =>
    (await invokeAll(process, [payload], options))[0];
  return { ProcessAgent: { invoke, invokeAll } };
}
