export interface Frame {
  file: string;
  line: number;
}

/** The places of a stack trace in the project's own files, innermost first. */
export function framesOf(stack = ""): Frame[] {
  return stack
    .slice(-20_000)
    .split("\n")
    .flatMap((text) => {
      const [, inBrackets, bare, line] =
        /^ {4}at (?:.{1,200}? \((.{1,1000})(?=:\d+:\d+\)$)|(.{1,1000})):(\d+):\d+\)?$/.exec(text) ?? [];
      const file = inBrackets ?? bare;
      return file && !file.includes("node_modules/") ? [{ file, line: Number(line) }] : [];
    });
}
