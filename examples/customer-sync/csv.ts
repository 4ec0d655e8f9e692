/** The same file would fail the same way again. */
export const badFile = (message: string): Error => Object.assign(new Error(message), { retryable: false });

const LONGEST_FIELD = 2 ** 20;

async function* textOf(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  function decode(chunk?: Uint8Array): string {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw badFile("The file is not UTF-8 text; save it as CSV UTF-8");
    }
  }
  for await (const chunk of chunks) yield decode(chunk);
  yield `${decode()}\n`;
}

/** A quoted or a plain field, and what ends it. */
const fieldPattern = (separator: string): RegExp =>
  new RegExp(`(?: *"([^"]*(?:""[^"]*)*)" *|(?! *")([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n)`, "y");

/** The rows that are not blank, with their fields trimmed. The header's first comma, semicolon or tab separates fields. */
export async function* csvRows(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string[]> {
  let pattern: RegExp | undefined;
  let row: string[] = [];
  let text = "";
  for await (const more of textOf(chunks)) {
    text += more;
    if (!pattern && !/\S.*[\r\n]/.test(text)) continue;
    pattern ??= fieldPattern(/[,;\t]/.exec(text)?.[0] ?? ",");
    let used = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [, quoted, plain = "", end = ""] = match;
      used = pattern.lastIndex;
      row.push((quoted?.replaceAll('""', '"') ?? plain).trim());
      if (!/[\r\n]/.test(end)) continue;
      if (row.some(Boolean)) yield row;
      row = [];
    }
    text = text.slice(used);
    if (text.length > LONGEST_FIELD) break;
  }
  if (text.trim()) throw badFile(`A quote is not closed at the end of its field: ${text.slice(0, 40).trim()}`);
}
