import { createHash, createHmac, randomFillSync, randomUUID } from "node:crypto";
import { TextDecoder } from "node:util";
import type { HostFunctions } from "../../sdk/wall.ts";

const MAX_OPEN_DECODERS = 1000;

/** What a host function may know of its caller. */
export interface Caller {
  modules: Record<string, string>;
  stack(frames: string): string;
  decoders(): Map<number, TextDecoder>;
}

type Implementations = {
  [Name in keyof HostFunctions]: (
    caller: Caller,
    ...args: Parameters<HostFunctions[Name]>
  ) => ReturnType<HostFunctions[Name]>;
};

// Bytes enter an isolate with all of their buffer, so none of these gives a Buffer from Node's shared pool.
const FUNCTIONS: Implementations = {
  source: ({ modules }, module) => modules[module] as string,
  stack: (caller, frames) => caller.stack(frames),
  encode: (_, text) => new TextEncoder().encode(text),
  encodingOf: (_, label) => new TextDecoder(label).encoding,
  decode(caller, bytes, options, stream, more) {
    const { encoding, ...flags } = JSON.parse(options);
    if (stream === undefined) return new TextDecoder(encoding, flags).decode(bytes);
    const open = caller.decoders();
    const decoder = open.get(stream) ?? new TextDecoder(encoding, flags);
    open.delete(stream);
    if (open.size >= MAX_OPEN_DECODERS) throw new RangeError(`A task may decode ${MAX_OPEN_DECODERS} streams at once`);
    if (more) open.set(stream, decoder);
    return decoder.decode(bytes, { stream: more });
  },
  toBase64: (_, bytes) => Buffer.from(bytes).toString("base64"),
  atob: (_, text) => atob(text),
  btoa: (_, text) => btoa(text),
  url(_, input, base, part, value) {
    const url = URL.parse(input, base);
    if (!url) throw new TypeError(`Invalid URL: ${input.slice(0, 200)}`);
    if (part) Reflect.set(url, part, value);
    const { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash } = url;
    return JSON.stringify({ href, origin, protocol, username, password, host, hostname, port, pathname, search, hash });
  },
  parseQuery: (_, query) => JSON.stringify([...new URLSearchParams(query)]),
  formatQuery: (_, pairs) => String(new URLSearchParams(JSON.parse(pairs))),
  randomUUID: () => randomUUID(),
  randomBytes: (_, count) => randomFillSync(new Uint8Array(Math.min(count, 65_536))),
  digest: (_, hash, data, key) =>
    new Uint8Array((key ? createHmac(hash, key) : createHash(hash)).update(data).digest()),
};

/** A failure is given as `[name, message]`: a thrown error would carry this process's stack into the isolate. */
export function callHostFunction(caller: Caller, name: keyof HostFunctions, args: unknown[]): unknown {
  try {
    return (FUNCTIONS[name] as (caller: Caller, ...args: unknown[]) => unknown)(caller, ...args);
  } catch (error) {
    return [(error as Error).name, (error as Error).message];
  }
}
