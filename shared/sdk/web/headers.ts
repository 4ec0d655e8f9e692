import { HEADER_NAME } from "../rules.ts";

// Not a package: headers-polyfill drops a value that is a number or has spaces around it, without a word.

const FORBIDDEN_IN_VALUE = /[\0\r\n\u0100-\uffff]/;

function nameOf(given: unknown): string {
  const name = String(given).toLowerCase();
  if (HEADER_NAME.test(name)) return name;
  throw new TypeError(`${JSON.stringify(name)} is not a header name`);
}

function checkedValue(name: string, given: unknown): string {
  const value = String(given).replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, "");
  if (!FORBIDDEN_IN_VALUE.test(value)) return value;
  throw new TypeError(`The header ${name} holds a line break, a NUL or a character past U+00FF`);
}

class Headers {
  readonly #values = new Map<string, string[]>();

  constructor(init: Iterable<[unknown, unknown]> | Record<string, unknown> = []) {
    for (const [name, value] of Symbol.iterator in init ? init : Object.entries(init)) this.append(name, value);
  }

  append(given: unknown, value: unknown): void {
    const name = nameOf(given);
    this.#values.set(name, [...(this.#values.get(name) ?? []), checkedValue(name, value)]);
  }
  set(given: unknown, value: unknown): void {
    const name = nameOf(given);
    this.#values.set(name, [checkedValue(name, value)]);
  }
  delete(name: unknown): void {
    this.#values.delete(nameOf(name));
  }
  has(name: unknown): boolean {
    return this.#values.has(nameOf(name));
  }
  get(given: unknown): string | null {
    const name = nameOf(given);
    return this.#values.get(name)?.join(name === "cookie" ? "; " : ", ") ?? null;
  }
  getSetCookie(): string[] {
    return [...(this.#values.get("set-cookie") ?? [])];
  }
  forEach(callback: (value: string, name: string, parent: this) => void, self?: unknown): void {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }
  *entries(): Generator<[string, string]> {
    for (const name of [...this.#values.keys()].sort()) {
      for (const value of name === "set-cookie" ? this.getSetCookie() : [this.get(name)]) {
        if (value !== null) yield [name, value];
      }
    }
  }
  keys(): Iterator<string> {
    return this.entries().map(([name]) => name);
  }
  values(): Iterator<string> {
    return this.entries().map(([, value]) => value);
  }
  [Symbol.iterator](): Iterator<[string, string]> {
    return this.entries();
  }
  get [Symbol.toStringTag](): string {
    return "Headers";
  }
}

export const create = (): object => ({ Headers });
