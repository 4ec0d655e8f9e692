import { z } from "zod";
import { type Fault, type KeyPath, suggest } from "./diagnostic.ts";

type Issue = z.core.$ZodIssue;

/** Mending one value can uncover another, as when a trigger's `type` decides which keys it has. */
const MAX_ROUNDS = 6;

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));
const KINDS: Record<string, string> = {
  object: "keys and values",
  record: "keys and values",
  array: "a list",
  string: "text",
  int: "a whole number",
  number: "a number",
  boolean: "true or false",
};

const valueAt = (root: unknown, path: KeyPath): unknown =>
  path.reduce<unknown>((value, key) => Object(value)[key], root);

/** A finished issue does not know its schema, so the valid keys travel in its message. */
const listValidKeys: z.core.$ZodErrorMap = (issue) =>
  issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject
    ? Object.keys(issue.inst.shape).join()
    : undefined;

/** Of a union's forms, follows the one that has the value's own kind. */
function flatten(issues: Issue[], prefix: KeyPath = []): Issue[] {
  return issues.flatMap((issue) => {
    const path = [...prefix, ...issue.path];
    if (issue.code !== "invalid_union" || issue.errors.length === 0) return [{ ...issue, path }];
    const forms = issue.errors.map((errors) => flatten(errors, path));
    const isOtherKind = (each: Issue): boolean =>
      each.path.length === path.length && ["invalid_type", "invalid_union", "invalid_value"].includes(each.code);
    if (issue.message !== "Invalid input") return [{ ...issue, path }];
    return forms.find((errors) => !errors.some(isOtherKind)) ?? forms[0] ?? [];
  });
}

/** What a value that the schema refused plainly means: `"3"`, `yes`, one item for a list, `Async` for `async`. */
function meaningOf(issue: Issue, value: unknown): unknown {
  const word = typeof value === "string" ? value.trim().toLowerCase() : undefined;
  const options =
    issue.code === "invalid_value" ? issue.values : "options" in issue ? (issue.options as unknown[]) : [];
  if (issue.code !== "invalid_type") return options.find((option) => String(option).toLowerCase() === word);
  if (issue.expected === "array")
    return value === undefined || value === null || typeof value === "object" ? undefined : [value];
  if (issue.expected === "boolean") return BOOLEANS.get(word ?? "");
  if (issue.expected === "number") return /^\d+(\.\d+)?$/.test(word ?? "") ? Number(word) : undefined;
  return issue.expected === "string" && typeof value === "number" ? String(value) : undefined;
}

function faultsOf(issue: Issue, value: unknown): Fault[] {
  const { path } = issue;
  const fault = (message: string): Fault[] => [{ path, message }];
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: `unknown key. ${suggest(key, issue.message.split(","))}`,
    }));
  }
  const options =
    issue.code === "invalid_value" ? issue.values : "options" in issue ? (issue.options as unknown[]) : undefined;
  if (options)
    return fault(
      `${value === undefined ? "this key is required" : `${JSON.stringify(value).slice(0, 80)} is not accepted`}; expected one of: ${options.join(", ")}`,
    );
  if (value === undefined) return fault("this key is required");
  return fault(
    issue.code === "invalid_type" && issue.message.startsWith("Invalid input")
      ? `expected ${KINDS[issue.expected] ?? issue.expected}`
      : issue.message,
  );
}

/** Checks a value that was read from YAML, which it may change in place. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  root: unknown,
): { data?: z.output<Schema>; faults: Fault[] } {
  for (let round = 1; ; round++) {
    const { data, error } = schema.safeParse(root, { error: listValidKeys });
    if (!error) return { data, faults: [] };
    const issues = flatten(error.issues);
    let mended = false;
    for (const issue of issues) {
      const value = valueAt(root, issue.path);
      const meant = issue.path.length > 0 ? meaningOf(issue, value) : undefined;
      if (meant === undefined || meant === value) continue;
      Object(valueAt(root, issue.path.slice(0, -1)))[issue.path.at(-1) as PropertyKey] = meant;
      mended = true;
    }
    if (!mended || round === MAX_ROUNDS)
      return { faults: issues.slice(0, 1000).flatMap((issue) => faultsOf(issue, valueAt(root, issue.path))) };
  }
}
