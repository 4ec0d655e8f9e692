import { z } from "zod";
import {
  type Aggregation,
  type Condition,
  type EventSearch,
  isNumberField,
  type PatternSearch,
} from "../../history/events.ts";
import { duration } from "../../model/units.ts";
import { clause, eitherSpelling, exclusion, field, listOf, optional, scalar, typed } from "./conditions.ts";

const MAX_SIZE = 10_000;

const sizeOr = (fallback: number) => optional(z.int().min(0).max(MAX_SIZE)).transform((size) => size ?? fallback);
const order = optional(z.enum(["asc", "desc"])).transform((given) => given ?? "asc");

const NAMED_INTERVALS = new Map<unknown, Aggregation["keys"][number]["interval"]>([
  ...Object.entries({ second: 1000, minute: 60_000, hour: 3_600_000, day: 86_400_000 }),
  ...Object.entries({ week: "week", "1w": "week", month: "month", "1M": "month" } as const),
  ...Object.entries({ quarter: "quarter", "1q": "quarter", year: "year", "1y": "year" } as const),
]);

const groupKey = z
  .strictObject({ field, type: z.enum(["terms", "date_histogram"]), interval: optional(scalar), order })
  .transform(({ field, type, interval: given, order }, context): Aggregation["keys"][number] => {
    if (type === "terms") return { field, order };
    // A month is `1M`, and must not be read as minutes.
    const fixed =
      typeof given === "number" ? Math.trunc(given) : !given?.endsWith("M") && duration.safeParse(given).data;
    const interval = NAMED_INTERVALS.get(given) ?? (fixed && fixed > 0 ? fixed : undefined);
    if (!isNumberField(field)) context.addIssue(`a date_histogram needs the field timestamp, not ${field}`);
    if (!interval) context.addIssue("expected an interval such as 30s, 5m, 1h, 1d, week, month, quarter or year");
    return { field, order, interval };
  });

const aggregation = z
  .strictObject({
    queries: listOf(eitherSpelling(groupKey), 16),
    size: sizeOr(10),
    after: z.preprocess(
      (given) => (Array.isArray(given) && given.length === 0 ? {} : (given ?? {})),
      z.record(z.string(), scalar),
    ),
  })
  .transform(({ queries: keys, size, after }, context): Aggregation | undefined => {
    if (keys.length === 0) return undefined;
    if (new Set(keys.map(({ field }) => field)).size < keys.length) context.addIssue("a field may be grouped by once");
    if (Object.keys(after).length === 0) return { keys, size };
    const values = keys.map(({ field }) => {
      if (after[field] === undefined)
        context.addIssue(`after has no ${field}; give the last result's aggregation.after`);
      return typed(field, after[field] ?? 0, context);
    });
    return { keys, size, after: values };
  });

/** Any key of a request may be absent, null or an empty array. */
const request = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((given) => {
    if (typeof given !== "object" || given === null) return given;
    return Object.fromEntries(Object.entries(given).filter(([, value]) => !Array.isArray(value) || value.length > 0));
  }, z.strictObject(shape));

export const searchRequest = request({
  queries: listOf(clause),
  excludes: listOf(exclusion),
  filters: listOf(clause),
  sorts: listOf(eitherSpelling(z.strictObject({ field, order })), 16),
  from: optional(z.int().min(0)),
  size: sizeOr(10),
  aggregation: optional(aggregation),
}).transform(({ queries, excludes, filters, from = 0, ...rest }): EventSearch => {
  return { conditions: [queries, excludes, filters].flat(2), from, ...rest };
});

const comparison = z
  .strictObject({ field, op: z.enum(["eq", "ne", "gt", "lt", "gte", "lte"]), value: scalar })
  .transform(({ field, op, value }, context): Condition => {
    return { field, op: op === "ne" ? "eq" : op, value: typed(field, value, context), not: op === "ne" };
  });

const step = z.strictObject({
  conditions: listOf(eitherSpelling(comparison, "op")),
  sharedFields: listOf(field, 16),
  type: optional(z.string()),
});

export const patternRequest = request({
  sequences: z.array(step, "expected a list of steps").min(2, "a pattern has at least two steps").max(16),
  filter: z.preprocess((given) => (given && !Array.isArray(given) ? [given] : given), listOf(clause)),
  maxSpan: z.preprocess((given) => given || undefined, optional(duration)),
  size: sizeOr(1000),
}).transform(({ sequences, filter, maxSpan, size }, context): Omit<PatternSearch, "projects"> => {
  if (new Set(sequences.map(({ sharedFields }) => sharedFields.length)).size > 1) {
    context.addIssue("every step must have the same number of sharedFields");
  }
  const steps = sequences.map(({ conditions, sharedFields, type }) => {
    const ofType: Condition[] = type && type !== "any" ? [{ field: "type", op: "eq", value: type }] : [];
    return { conditions: [...conditions, ...ofType, ...filter.flat()], sharedFields };
  });
  return { steps, maxSpanMs: maxSpan, size };
});
