import { styleText } from "node:util";

type Style = Parameters<typeof styleText>[0];

/** A table's cell: any value, or one with a style. */
export type Cell = string | number | boolean | null | undefined | { text: string; style: Style };

// Control characters, and the marks that reorder text or break lines.
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const WIDE =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}\uff01-\uff60]/gu;
const SHORT: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

const escaped = (character: string): string =>
  SHORT[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Users' text on one line, with nothing in it that a terminal would act on. */
export const safe = (text: unknown): string => String(text).replace(UNSAFE, escaped);

/** The same, keeping its line breaks and tabs. */
export const safeLines = (text: string): string =>
  text.replaceAll("\r\n", "\n").replace(UNSAFE, (each) => (each === "\n" || each === "\t" ? each : escaped(each)));

/** Safe text, coloured only on a terminal. */
export const paint = (style: Style, text: unknown): string => styleText(style, safe(text));

/** JSON that is safe to print and still parses to the same value. */
export const json = (value: unknown, indent = 2): string => safeLines(JSON.stringify(value, null, indent) ?? "null");

const widthOf = (text: string): number => [...text.replace(/\p{M}/gu, "").replace(WIDE, "  ")].length;

/** Aligned columns. Cells are made safe here. */
export function table<Row>(rows: Row[], columns: Record<string, (row: Row) => Cell>): string {
  const heading = Object.keys(columns).map((text): Cell => ({ text: text.toUpperCase(), style: "dim" }));
  const lines = [heading, ...rows.map((row) => Object.values(columns).map((cellOf) => cellOf(row)))].map((cells) =>
    cells.map((cell) => {
      const styled = typeof cell === "object" && cell !== null;
      const text = safe(styled ? cell.text : (cell ?? ""));
      return { shown: styled ? styleText(cell.style, text) : text, width: widthOf(text) };
    }),
  );
  const widths = heading.map((_, column) =>
    lines.reduce((most, cells) => Math.max(most, cells[column]?.width ?? 0), 0),
  );
  return lines
    .map((cells) =>
      cells
        .map(({ shown, width }, column) => shown + " ".repeat((widths[column] ?? 0) - width + 2))
        .join("")
        .trimEnd(),
    )
    .join("\n");
}

/** Prints a command's result: the value with `--json`, or else the text, in which users' words must already be safe. */
export function print(options: { json?: boolean }, value: unknown, text: () => string): void {
  const output = options.json ? json(value) : text();
  if (output) process.stdout.write(`${output}\n`);
}

/** A remark on stderr, so that it never mixes with a result. */
export function remark(text: string): void {
  process.stderr.write(`${safeLines(text)}\n`);
}

/** Shows what long work is doing, on a terminal only. `work` may change the label as it goes. */
export async function withProgress<Result>(
  label: string,
  work: (update: (label: string) => void) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  if (!stderr.isTTY) return work(() => {});
  let current = label;
  let frame = 0;
  const draw = (): boolean =>
    stderr.write(`\r\x1b[K${"|/-\\"[frame++ % 4]} ${safe(current).slice(0, (stderr.columns || 80) - 3)}`);
  const timer = setInterval(draw, 120);
  try {
    return await work((next) => {
      current = next;
    });
  } finally {
    clearInterval(timer);
    if (frame > 0) stderr.write("\r\x1b[K");
  }
}
