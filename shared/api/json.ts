// JSON.parse rounds integers past 2^53. Users' payloads and results pass through these so that they keep every digit.

declare global {
  interface JSON {
    rawJSON(text: string): { rawJSON: string };
    isRawJSON(value: unknown): value is { rawJSON: string };
  }
}

/** Valid JSON text, which `stringifyJson` writes out as it is, wherever it stands in a value. */
export class JsonText {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export function stringifyJson(value: unknown): string {
  const mark = crypto.randomUUID();
  const texts: string[] = [];
  const marked = JSON.stringify(value, (_key, each) =>
    each instanceof JsonText && texts.push(each.text) ? mark : each,
  );
  let next = 0;
  return marked.replaceAll(`"${mark}"`, () => texts[next++] as string);
}

/** A number that would not be written back as it was read becomes a `JSON.rawJSON`, which `JSON.stringify` keeps. */
export function parseExactJson<Value>(text: string): Value {
  return JSON.parse(text, (_key, value, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value,
  );
}
