import { fromLatin1, SHORT, viewOf, wholeViewOf } from "../bytes.ts";
import { host, now, stringify } from "../task-state.ts";

class TextEncoder {
  readonly encoding = "utf-8";

  encode(input: unknown = ""): Uint8Array {
    const text = String(input);
    return text.length > SHORT ? host("encode", text) : fromLatin1(unescape(encodeURIComponent(text.toWellFormed())));
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const bytes = this.encode(text.slice(0, target.length));
    let written = Math.min(bytes.length, target.length);
    while (((bytes[written] ?? 0) & 0xc0) === 0x80) written--;
    target.set(bytes.subarray(0, written));
    return { read: new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(0, written)).length, written };
  }
}

/** Undefined if the bytes are not UTF-8, which leaves what to make of them to the host. */
function decodeShort(bytes: Uint8Array): string | undefined {
  const latin1: string = Reflect.apply(String.fromCharCode, undefined, bytes);
  let bits = 0;
  for (let index = 0; index < bytes.length; index++) bits |= bytes[index] as number;
  try {
    return bits < 0x80 ? latin1 : decodeURIComponent(escape(latin1));
  } catch {
    return undefined;
  }
}

class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  #stream: number | undefined;

  constructor(label = "utf-8", options?: { fatal?: boolean; ignoreBOM?: boolean }) {
    this.encoding = label === "utf-8" || /^utf-?8$/i.test(label) ? "utf-8" : host("encodingOf", String(label));
    this.fatal = Boolean(options?.fatal);
    this.ignoreBOM = Boolean(options?.ignoreBOM);
  }

  decode(input: unknown = new Uint8Array(0), options?: { stream?: boolean }): string {
    const bytes = viewOf(input);
    const more = Boolean(options?.stream);
    const stream = this.#stream ?? (more ? ++now.task.lastId : undefined);
    if (stream === undefined && this.encoding === "utf-8" && bytes.length <= SHORT) {
      const text = decodeShort(bytes);
      if (text !== undefined) return text[0] === "\ufeff" && !this.ignoreBOM ? text.slice(1) : text;
    }
    this.#stream = more ? stream : undefined;
    const { encoding, fatal, ignoreBOM } = this;
    return host("decode", wholeViewOf(bytes), stringify({ encoding, fatal, ignoreBOM }), stream, more);
  }
}

export const textGlobals = {
  TextEncoder,
  TextDecoder,
  atob: (text: unknown): string => host("atob", String(text)),
  btoa: (text: unknown): string => host("btoa", String(text)),
};
