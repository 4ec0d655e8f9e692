/** Every command's help ends with examples: `.addHelpText("after", examples("run shop/order"))`. */
export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line.includes("| logicrail ") ? "" : "logicrail "}${line}`).join("\n")}`;
}
