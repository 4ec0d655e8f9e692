// The parts that `search` and `searchWithPattern` share, read from either spelling into history's own form.
import { z } from "zod";
import { type Condition, EVENT_FIELDS, type EventField, isNumberField } from "../../history/events.ts";

const MAX_CLAUSES = 1024;

export const field = z.enum(EVENT_FIELDS, {
  error: ({ input }) => `${JSON.stringify(input)} is not a field; the fields are ${EVENT_FIELDS.join(", ")}`,
});

/** Null means the same as absent. */
export const optional = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);

export const listOf = <Item extends z.ZodType>(item: Item, most = MAX_CLAUSES) =>
  z.preprocess((value) => value ?? [], z.array(item).max(most));

const snakeCase = (name: string): string => name.replace(/(?<=[a-z])[A-Z]/g, "_$&").toLowerCase();

/** Turns 2022's `{MatchPhrase: {field, value}}` into `{type: "match_phrase", field, value}`, and `orderBy` into `order`. */
function respell(given: unknown, tag: string): unknown {
  if (typeof given !== "object" || given === null) return given;
  const [[name, inner] = [], ...others] = Object.entries(given);
  const wrapped = name !== undefined && others.length === 0 && typeof inner === "object";
  const { orderBy, ...clause }: Record<string, unknown> = wrapped ? { ...inner, [tag]: name } : { ...given };
  if (orderBy !== undefined) clause.order = orderBy;
  for (const key of [tag, "order"]) if (typeof clause[key] === "string") clause[key] = snakeCase(clause[key]);
  if (clause.type !== "range" || typeof clause.value !== "object") return clause;
  const { value, ...range } = clause;
  return { ...range, ...value };
}

export const eitherSpelling = <Schema extends z.ZodType>(schema: Schema, tag = "type") =>
  z.preprocess((given) => respell(given, tag), schema);

export const scalar = z.union([z.string(), z.number(), z.boolean().transform(String)], "expected text or a number");

/** A value in its field's own kind. A timestamp may be epoch milliseconds or ISO 8601. */
export function typed(name: EventField, value: string | number, context: z.RefinementCtx): string | number {
  if (!isNumberField(name)) return String(value);
  const isIso = name === "timestamp" && /^\d{4}-\d\d-\d\d/.test(String(value));
  const number = isIso ? Date.parse(String(value).replace(/T[\d:.]+$/, "$&Z")) : value === "" ? Number.NaN : +value;
  if (!Number.isFinite(number)) context.addIssue(`${name} is a number, and ${JSON.stringify(value)} is not`);
  return number;
}

const OPS = { term: "eq", match: "match", match_phrase: "phrase", wildcard: "wildcard" } as const;
const BOUNDS = ["gte", "lte", "gt", "lt"] as const;

const valueClause = z
  .strictObject({ field, type: z.enum(["term", "match", "match_phrase", "wildcard"]), value: scalar })
  .transform(({ field, type, value }, context): Condition[] =>
    type === "wildcard" || (type !== "term" && !isNumberField(field))
      ? [{ field, op: OPS[type], value: String(value) }]
      : [{ field, op: "eq", value: typed(field, value, context) }],
  );

const bound = optional(scalar);
const rangeClause = z
  .strictObject({ field, type: z.literal("range"), gte: bound, lte: bound, gt: bound, lt: bound })
  .transform((range, context): Condition[] =>
    BOUNDS.flatMap((op) => {
      const value = range[op];
      return value === undefined ? [] : { field: range.field, op, value: typed(range.field, value, context) };
    }),
  );

/** One of `excludes`. */
export const exclusion = eitherSpelling(valueClause).transform((conditions) =>
  conditions.map((condition) => ({ ...condition, not: true })),
);

/** One of `queries` or `filters`: the conditions that must all hold for it. */
export const clause = eitherSpelling(
  z.discriminatedUnion("type", [valueClause, rangeClause], "expected term, match, match_phrase, range or wildcard"),
);
