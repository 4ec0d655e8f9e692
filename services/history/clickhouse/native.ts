// Writes ClickHouse's Native format: one block, column by column. Nothing in it is escaped or parsed, so it costs both
// sides about half of what text does, and no value can be mistaken for a separator.

const FIRST_CHUNK = 256;
const LARGEST_CHUNK = 2 ** 18;
/** From this size on, bytes are sent from where they are. Each copy of them brings the next full GC nearer. */
const LARGE_VALUE = 2 ** 14;
/** Below this length, a loop is quicker than a call into Node. */
const SHORT_TEXT = 24;

const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length);

/** Bytes in chunks, which are never copied as they grow. */
class Bytes {
  readonly #full: Buffer[] = [];
  #chunk: Buffer = Buffer.allocUnsafe(FIRST_CHUNK);
  #view = viewOf(this.#chunk);
  #used = 0;

  #begin(chunk: Buffer): void {
    this.#chunk = chunk;
    this.#view = viewOf(chunk);
    this.#used = 0;
  }

  #reserve(length: number): number {
    if (this.#used + length > this.#chunk.length) {
      this.#full.push(this.#chunk.subarray(0, this.#used));
      this.#begin(Buffer.allocUnsafe(Math.max(length, Math.min(this.#chunk.length * 4 + FIRST_CHUNK, LARGEST_CHUNK))));
    }
    this.#used += length;
    return this.#used - length;
  }

  /** Little-endian. Any number is taken, since one that ClickHouse refused would hold up its shard for good. */
  integer(value: number, width: number): this {
    const at = this.#reserve(width);
    if (width === 1) this.#view.setUint8(at, value);
    else if (width === 2) this.#view.setUint16(at, value, true);
    else this.#view.setUint32(at, value, true);
    if (width === 8) this.#view.setUint32(at + 4, Math.floor(value / 2 ** 32), true);
    return this;
  }

  float(value: number): void {
    const at = this.#reserve(4);
    this.#view.setFloat32(at, value, true);
  }

  varint(value: number): this {
    let rest = value;
    for (; rest > 127; rest >>>= 7) this.integer(rest | 128, 1);
    return this.integer(rest, 1);
  }

  bytes(value: Uint8Array): void {
    this.varint(value.length);
    if (value.length < LARGE_VALUE) {
      const at = this.#reserve(value.length);
      this.#chunk.set(value, at);
      return;
    }
    this.#full.push(this.#chunk.subarray(0, this.#used), Buffer.from(value.buffer, value.byteOffset, value.length));
    this.#begin(this.#chunk.subarray(this.#used));
  }

  /** A lone surrogate, which UTF-8 cannot hold, becomes U+FFFD. */
  text(value: string): this {
    if (value.length < SHORT_TEXT && this.#shortAscii(value)) return this;
    const length = Buffer.byteLength(value);
    const at = this.varint(length).#reserve(length);
    this.#chunk.write(value, at, length);
    return this;
  }

  #shortAscii(value: string): boolean {
    const at = this.#reserve(value.length + 1);
    const chunk = this.#chunk;
    let bits = 0;
    chunk[at] = value.length;
    for (let index = 0; index < value.length; index++) {
      const code = value.charCodeAt(index);
      chunk[at + 1 + index] = code;
      bits |= code;
    }
    if (bits > 127) this.#used = at;
    return bits <= 127;
  }

  chunks(): Buffer[] {
    return [...this.#full, this.#chunk.subarray(0, this.#used)];
  }
}

const int64 = (value: number): Buffer[] => new Bytes().integer(value, 8).chunks();

/** A column's values, ready to send. ClickHouse converts them if its table has another type. */
export interface Encoded {
  type: string;
  /** What comes before the offsets, if the column is inside an array. */
  prefix?: Buffer[];
  data: Buffer[];
}

export interface Column<Value> {
  add(value: Value): void;
  /** All its values, `times` over. */
  encode(times?: number): Encoded;
}

abstract class Plain<Value> implements Column<Value> {
  protected readonly values = new Bytes();
  readonly #type: string;

  constructor(type: string) {
    this.#type = type;
  }

  abstract add(value: Value): void;

  encode(times = 1): Encoded {
    return { type: this.#type, data: Array.from({ length: times }, () => this.values.chunks()).flat() };
  }
}

export class Integers extends Plain<number> {
  readonly #width: number;

  constructor(type: "Int8" | "UInt8" | "UInt16" | "UInt32" | "Int64" | "UInt64") {
    super(type);
    this.#width = Number(type.replace(/\D+/, "")) / 8;
  }

  add(value: number): void {
    this.values.integer(value, this.#width);
  }
}

export class Floats extends Plain<number> {
  constructor() {
    super("Float32");
  }

  add(value: number): void {
    this.values.float(value);
  }
}

export class Texts extends Plain<string | Uint8Array> {
  constructor() {
    super("String");
  }

  add(value: string | Uint8Array): void {
    if (typeof value === "string") this.values.text(value);
    else this.values.bytes(value);
  }
}

/** Texts that repeat: each is sent once, and rows have its number. */
export class Names implements Column<string> {
  static readonly #VERSION = 1;
  /** Numbers of 32 bits, into a dictionary that comes with the block. */
  static readonly #LAYOUT = 0x602;
  readonly #numbers = new Map<string, number>();
  readonly #dictionary = new Bytes();
  readonly #rows = new Integers("UInt32");
  #count = 0;
  #last: string | undefined;
  #lastNumber = 0;

  add(value: string): void {
    if (value !== this.#last) {
      this.#last = value;
      this.#lastNumber = this.#numbers.get(value) ?? this.#numbers.size;
      if (this.#lastNumber === this.#numbers.size) {
        this.#numbers.set(value, this.#lastNumber);
        this.#dictionary.text(value);
      }
    }
    this.#rows.add(this.#lastNumber);
    this.#count++;
  }

  encode(times = 1): Encoded {
    const dictionary = [int64(Names.#LAYOUT), int64(this.#numbers.size), this.#dictionary.chunks()];
    const data = this.#count === 0 ? [] : [...dictionary, int64(this.#count * times), this.#rows.encode(times).data];
    return { type: "LowCardinality(String)", prefix: int64(Names.#VERSION), data: data.flat() };
  }
}

/** A list in each row: `add` its items, then `endRow`. */
export class Lists<Item> implements Column<Item> {
  readonly #items: Column<Item>;
  readonly #ends = new Bytes();
  #count = 0;

  constructor(items: Column<Item>) {
    this.#items = items;
  }

  add(item: Item): void {
    this.#items.add(item);
    this.#count++;
  }

  endRow(): void {
    this.#ends.integer(this.#count, 8);
  }

  encode(): Encoded {
    const { type, prefix, data } = this.#items.encode();
    return { type: `Array(${type})`, prefix, data: [...this.#ends.chunks(), ...data] };
  }
}

export const encodeAll = (columns: Record<string, Column<never>>, times?: number): Record<string, Encoded> =>
  Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column.encode(times)]));

export interface Block {
  rows: number;
  columns: Record<string, Encoded>;
}

export function encodeBlock({ rows, columns }: Block): Buffer[] {
  const named = Object.entries(columns).map(([name, { type, prefix = [], data }]) =>
    new Bytes().text(name).text(type).chunks().concat(prefix, data),
  );
  return new Bytes()
    .varint(named.length)
    .varint(rows)
    .chunks()
    .concat(...named);
}
