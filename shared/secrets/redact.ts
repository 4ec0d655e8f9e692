// A server that echoes a secret may escape any of its characters in its own way, so the pattern lists the spellings of
// each character instead of those of the whole secret. Bytes are searched as Latin-1 text, which keeps them as they are.

const REDACTED = "[redacted]";

/** V8 cannot compile a pattern of any length, so a longer secret is matched piece by piece. */
const PIECE_LENGTH = 128;
const LONGEST_SPELLING = 20;
const CUT_SPELLING = String.raw`[%\\&\x80-\xff][#%\\\w\x80-\xff]{0,${LONGEST_SPELLING - 2}}`;

const OWN_SPELLINGS: Record<string, string[]> = {
  " ": [String.raw`\+`],
  "\n": [String.raw`\\{1,3}n`],
  "\r": [String.raw`\\{1,3}r`],
  "\t": [String.raw`\\{1,3}t`],
  '"': ["&quot;"],
  "'": ["&apos;"],
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
};

const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, "0");
const hexInAnyCase = (value: number, digits: number): string =>
  hex(value, digits).replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

function spellingsOf(character: string): string {
  if (/[a-z0-9]/i.test(character)) return character;
  const point = character.codePointAt(0) as number;
  const units = character.split("").map((unit) => unit.charCodeAt(0));
  const bytes = [...Buffer.from(character)];
  const plain = units.map((unit) => `\\u${hex(unit, 4)}`).join("");
  return [
    ...(OWN_SPELLINGS[character] ?? []),
    bytes.map((byte) => `%(?:25)?${hexInAnyCase(byte, 2)}`).join(""),
    units.map((unit) => String.raw`\\{1,2}u${hexInAnyCase(unit, 4)}`).join(""),
    `&#0?${point};|&#x${hexInAnyCase(point, 2)};`,
    // A backslash that may also be the escape of its neighbour would let a row of them match in very many ways.
    character === "\\" ? String.raw`\\\\|\\` : String.raw`\\{0,3}${plain}`,
    ...(bytes.length > 1 ? [bytes.map((byte) => `\\x${hex(byte, 2)}`).join("")] : []),
  ].join("|");
}

/** The last piece takes the remainder, so that no piece is short enough to match by chance. */
function piecesOf(secret: string): string[][] {
  const characters = Array.from(secret, spellingsOf);
  const count = Math.max(1, Math.floor(characters.length / PIECE_LENGTH));
  return Array.from({ length: count }, (_, index) =>
    characters.slice(index * PIECE_LENGTH, index === count - 1 ? undefined : (index + 1) * PIECE_LENGTH),
  );
}

export interface Redactor {
  /** The JSON of `value`. Only its strings are changed, so it is still JSON. */
  json(value: unknown): string;
  text(text: string): string;
  bytes(bytes: Uint8Array): Uint8Array;
  /** Holds back the end of a chunk only while it could be the start of a secret. */
  stream(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array>;
}

const NOTHING_TO_HIDE: Redactor = {
  json: (value) => JSON.stringify(value),
  text: (text) => text,
  bytes: (bytes) => bytes,
  stream: (chunks) => chunks,
};

const asLatin1 = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");

/** Hides each of `secrets`, whether plain or escaped for JSON, a URL or HTML. */
export function createRedactor(secrets: string[]): Redactor {
  const pieces = [...new Set(secrets)]
    .filter(Boolean)
    .flatMap(piecesOf)
    .sort((a, b) => b.length - a.length);
  if (!pieces[0]) return NOTHING_TO_HIDE;
  const patternOf = (each: (spellings: string) => string): string =>
    pieces.map((piece) => piece.map(each).join("")).join("|");
  const whole = new RegExp(
    patternOf((spellings) => (spellings.length > 1 ? `(?:${spellings})` : spellings)),
    "g",
  );
  const begun = new RegExp(
    `(?:${patternOf((spellings) => `(?:${spellings}|${spellings.length > 1 ? `(?:${CUT_SPELLING})?` : ""}$)`)})$`,
  );
  const reach = pieces[0].length * LONGEST_SPELLING;

  const finds = (text: string): boolean => text.search(whole) >= 0;
  const text = (text: string): string => text.replace(whole, REDACTED);
  function bytes(bytes: Uint8Array): Uint8Array {
    const content = asLatin1(bytes);
    return finds(content) ? Buffer.from(text(content), "latin1") : bytes;
  }

  return {
    json(value) {
      const json = JSON.stringify(value);
      return finds(json) ? JSON.stringify(value, (_key, each) => (typeof each === "string" ? text(each) : each)) : json;
    },
    text,
    bytes,
    async *stream(chunks) {
      let held: Uint8Array = new Uint8Array(0);
      for await (const chunk of chunks) {
        const pending = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
        const content = asLatin1(pending);
        const tail = Math.max(0, content.length - reach);
        let cut = tail + content.slice(tail).search(begun);
        let isClean = true;
        for (const { index, 0: match } of content.matchAll(whole)) {
          isClean = false;
          if (index < cut && cut < index + match.length) cut = index;
        }
        held = pending.subarray(cut);
        if (cut > 0) yield isClean ? pending.subarray(0, cut) : bytes(pending.subarray(0, cut));
      }
      if (held.length > 0) yield bytes(held);
    },
  };
}
