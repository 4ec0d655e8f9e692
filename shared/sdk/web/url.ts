import type { InnerBridge } from "../members.ts";

type Pair = [string, string];

const PARTS = ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];

const text = (value: unknown): string => String(value).toWellFormed();

/** Objects of the standard's shape, around the host's parser and serialiser. */
export function create({ host }: InnerBridge): object {
  const parseQuery = (query: string): Pair[] => (query ? JSON.parse(host("parseQuery", query)) : []);
  const pairsOf = new WeakMap<object, Pair[]>();
  /** The parameters that changed since their URL was last read. */
  const changed = new WeakSet<object>();

  class URLSearchParams {
    constructor(init: string | Iterable<Pair> | Record<string, unknown> | null = "") {
      if (typeof init !== "object" || init === null) pairsOf.set(this, parseQuery(text(init ?? "")));
      else {
        const given = Symbol.iterator in init ? [...init] : Object.entries(init);
        if (given.some((pair) => pair.length !== 2)) throw new TypeError("Each parameter is a pair: [name, value]");
        pairsOf.set(
          this,
          given.map(([name, value]) => [text(name), text(value)]),
        );
      }
    }

    get #pairs(): Pair[] {
      return pairsOf.get(this) as Pair[];
    }
    #replace(pairs: Pair[]): void {
      pairsOf.set(this, pairs);
      changed.add(this);
    }

    get size(): number {
      return this.#pairs.length;
    }
    get(name: unknown): string | null {
      return this.getAll(name)[0] ?? null;
    }
    getAll(name: unknown): string[] {
      const key = text(name);
      return this.#pairs.filter((pair) => pair[0] === key).map((pair) => pair[1]);
    }
    has(name: unknown, value?: unknown): boolean {
      return this.getAll(name).some((each) => value === undefined || each === text(value));
    }
    append(name: unknown, value: unknown): void {
      this.#pairs.push([text(name), text(value)]);
      changed.add(this);
    }
    delete(name: unknown, value?: unknown): void {
      const key = text(name);
      this.#replace(this.#pairs.filter((pair) => pair[0] !== key || (value !== undefined && pair[1] !== text(value))));
    }
    set(name: unknown, value: unknown): void {
      const key = text(name);
      const first = this.#pairs.findIndex((pair) => pair[0] === key);
      this.delete(key);
      this.#pairs.splice(first < 0 ? this.size : first, 0, [key, text(value)]);
    }
    sort(): void {
      this.#replace(this.#pairs.toSorted(([a], [b]) => (a < b ? -1 : Number(a > b))));
    }
    forEach(callback: (value: string, name: string, parent: this) => void, self?: unknown): void {
      for (const [name, value] of this.#pairs) callback.call(self, value, name, this);
    }
    entries(): Iterator<Pair> {
      return this.#pairs.values().map((pair): Pair => [...pair]);
    }
    keys(): Iterator<string> {
      return this.#pairs.values().map((pair) => pair[0]);
    }
    values(): Iterator<string> {
      return this.#pairs.values().map((pair) => pair[1]);
    }
    [Symbol.iterator](): Iterator<Pair> {
      return this.entries();
    }
    toString(): string {
      return host("formatQuery", JSON.stringify(this.#pairs));
    }
    get [Symbol.toStringTag](): string {
      return "URLSearchParams";
    }
  }

  class URL {
    #parts: Record<string, string>;
    #parameters: URLSearchParams | undefined;

    constructor(input: unknown, base?: unknown) {
      this.#parts = JSON.parse(host("url", text(input), base === undefined ? undefined : text(base)));
    }

    static parse(input: unknown, base?: unknown): URL | null {
      try {
        return new URL(input, base);
      } catch {
        return null;
      }
    }
    static canParse(input: unknown, base?: unknown): boolean {
      return URL.parse(input, base) !== null;
    }

    #read(part: string): string {
      if (this.#parameters && changed.delete(this.#parameters)) this.#write("search", String(this.#parameters));
      return this.#parts[part] as string;
    }
    #write(part: string, value: unknown): void {
      this.#parts = JSON.parse(host("url", this.#read("href"), undefined, part, text(value)));
      if (this.#parameters) pairsOf.set(this.#parameters, parseQuery(this.#read("search")));
    }

    static {
      for (const part of PARTS) {
        Object.defineProperty(URL.prototype, part, {
          get(this: URL) {
            return this.#read(part);
          },
          set(this: URL, value: unknown) {
            this.#write(part, value);
          },
        });
      }
    }

    get origin(): string {
      return this.#read("origin");
    }
    get searchParams(): URLSearchParams {
      this.#parameters ??= new URLSearchParams(this.#read("search"));
      return this.#parameters;
    }
    toString(): string {
      return this.#read("href");
    }
    toJSON(): string {
      return this.#read("href");
    }
  }

  return { URL, URLSearchParams };
}
