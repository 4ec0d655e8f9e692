import { type Document, isAlias, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from "yaml";
import type { Diagnostic } from "../build/diagnostic.ts";
import { type Fault, type KeyPath, PROJECT_FILE, projectProblem } from "./diagnostic.ts";

export interface YamlFile {
  value: unknown;
  /** Places a fault at its key, or at the nearest enclosing key that exists. */
  locate(fault: Fault): Diagnostic;
}

/** What differs between the kinds of YAML file. */
export interface Dialect {
  file: string;
  /** Whether a scalar under these keys is free-form data, for which no schema says what it is. */
  isData(keys: string[]): boolean;
  /** Reads an integer in data that a number cannot hold. */
  bigInteger(digits: string): unknown;
}

const keyOf = (node: unknown): string =>
  String(isScalar(node) ? node.value : node)
    .trim()
    .normalize();

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d{1,2})?$/i;
const ODD_SPACE = /(^ *|[:-])[\u00a0\u2000-\u200b\u202f\u3000]/;

function hintFor(line: string): string {
  if (/^ *\t/.test(line)) return ". Indent with spaces";
  if (line.startsWith("```")) return ". Remove the Markdown fence";
  if (/[{[,].*[\s[]\$\{/.test(line)) return `. Inside { } or [ ], put quotes around a value that holds \${…}`;
  return /:\s+\*/.test(line) ? ". Put quotes around a value that starts with *" : "";
}

/** Whether a scalar is in a schedule's payload, which is free-form data. */
export const isInPayload = (path: KeyPath): boolean => path[0] === "triggers" && path[2] === "payload";

const PROJECT_DIALECT: Dialect = { file: PROJECT_FILE, isData: isInPayload, bigInteger: String };

/** In data, only what JSON would write as a number is one: `007` and `+4930123` are text. */
function dataOf(value: number | boolean, source: string, { bigInteger }: Dialect): unknown {
  if (typeof value === "boolean") return value;
  if (!JSON_NUMBER.test(source)) return source;
  const [, digits] = /^(-?\d+)(\.0+)?$/.exec(source) ?? [];
  return digits && !Number.isSafeInteger(value) ? bigInteger(digits) : value;
}

function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => keyOf(key) === keyOf(step)) : undefined;
    node = isSeq(node) ? node.items[step as number] : pair?.value;
    offset = ((pair?.key ?? node) as Node | undefined)?.range?.[0] ?? offset;
  }
  return offset;
}

/**
 * A plain scalar that YAML would change by reading it, such as `1.10`, `007` or an id of 19 digits, stays the text that
 * was typed. Where the schema wants a number or a boolean, `validate` reads it as one.
 */
export function readYaml(source: string, dialect: Dialect = PROJECT_DIALECT): YamlFile {
  const text = source.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "error",
  });
  const lineAt = (offset: number): string =>
    text
      .slice(offset - (lineCounter.linePos(offset).col || 1) + 1)
      .slice(0, 500)
      .split("\n")[0] ?? "";
  const at = (offset: number, message: string): Diagnostic => {
    const { line, col } = lineCounter.linePos(offset);
    const hint = ODD_SPACE.test(lineAt(offset))
      ? " (this line has a no-break or wide space; YAML needs a plain one)"
      : "";
    return { file: dialect.file, line: line || 1, column: col || 1, message: message + hint };
  };
  const syntaxAt = (offset: number, message: string): Diagnostic => at(offset, message + hintFor(lineAt(offset)));

  // Errors after the first mostly follow from it.
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const message =
      error.code === "MULTIPLE_DOCS" ? "A second YAML document starts here; the file may have one" : error.message;
    throw projectProblem([syntaxAt(error.pos[0], message)]);
  }

  const diagnostics: Diagnostic[] = [];
  const anchors = new Set<string | undefined>();
  visit(document, (_, node, parents) => {
    const offset = (node as Node | null)?.range?.[0] ?? 0;
    anchors.add((node as Node | null)?.anchor);
    if (isAlias(node)) {
      const isOwn = parents.some((parent) => (parent as Node).anchor === node.source);
      if (isOwn || !anchors.has(node.source))
        diagnostics.push(syntaxAt(offset, `No anchor &${node.source} ends before this alias`));
    } else if (isMap(node)) {
      const seen = new Set<string>();
      for (const { key } of node.items) {
        const refuse = (message: string): number =>
          diagnostics.push(at((key as Node | null)?.range?.[0] ?? offset, message));
        const name = isScalar(key) && typeof key.value === "number" ? String(key.source) : keyOf(key);
        if (!isScalar(key)) refuse("A key must be plain text; put quotes around a value that starts with { or [");
        else if (name === "__proto__") refuse('"__proto__" cannot be a key');
        else if (seen.has(name)) refuse(`"${name}" is given twice`);
        seen.add(name);
      }
    } else if (isScalar(node) && (typeof node.value === "number" || typeof node.value === "boolean")) {
      const path = parents.flatMap((parent) => ("key" in parent ? [keyOf(parent.key)] : []));
      const source = String(node.source);
      if (dialect.isData(path)) node.value = dataOf(node.value, source, dialect);
      else if (String(node.value) !== source) node.value = source;
    }
  });
  if (diagnostics.length > 0) throw projectProblem(diagnostics);

  try {
    const value: unknown = document.toJS({ maxAliasCount: 10_000 });
    return {
      value,
      locate({ path, message }) {
        // In a file that is a list, the line says better than a position which item is meant.
        const keys = typeof path[0] === "number" ? path.slice(1) : path;
        return at(offsetOf(document, path), keys.length ? `${keys.join(".")}: ${message}` : message);
      },
    };
  } catch (cause) {
    throw projectProblem([at(0, (cause as Error).message)]);
  }
}
