// The query parameters that several routes of history share.
import { z } from "zod";
import type { Condition, EventFilter } from "../../../../shared/history/events.ts";
import { TASK_STATUSES } from "../../../../shared/model/execution.ts";
import { name } from "../../../../shared/model/name.ts";
import { duration } from "../../../../shared/model/units.ts";

const isoTime = z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()]);

function readTime(given: string): number | undefined {
  // In a query string that was typed by hand, the + of an offset arrives as a space.
  const text = given
    .trim()
    .replace(/(?<=^.{10}) /, "T")
    .replace(" ", "+");
  if (/^\d{11,15}$/.test(text)) return Number(text);
  if (isoTime.safeParse(text).success) return Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
  const ago = duration.safeParse(text).data;
  return ago === undefined ? undefined : Date.now() - ago;
}

/** Reads a time as epoch milliseconds. One without a zone is in UTC. */
export const time = z.string().transform((given, context) => {
  const value = readTime(given);
  if (value !== undefined) return value;
  const message = `expected a time such as 2027-01-31T08:00:00Z, or a while ago such as 15m, got "${given}"`;
  context.addIssue({ code: "custom", message });
  return z.NEVER;
});

export const id = z.string().trim().toLowerCase().pipe(z.guid("expected a UUID"));

export const project = name.optional().describe("Only this project; by default, all that the caller may see");

const period = {
  from: time.optional().describe("At or after this time: ISO 8601, epoch milliseconds, or a while ago such as 15m"),
  to: time.optional().describe("At or before this time"),
};

export const executionFilters = {
  project,
  process: name.optional().describe("It has a task of this data process"),
  trigger: name.optional().describe("A trigger's name"),
  status: z.enum(TASK_STATUSES).optional().describe("`timeout` and `crashed` find executions with such a task"),
  parent: id.optional().describe("The execution that started it"),
  replayOf: id.optional().describe("The execution that it replays"),
  key: z.string().optional().describe("A Kafka key, file path or idempotency key"),
  text: z.string().max(1000).optional().describe("Part of a log line or an error, in any case"),
  ...period,
};

export const since = z.string().optional().describe("The `tail` of an earlier reply: only what has ended since then");

export const eventFilters = z.object({
  project,
  label: z.string().optional(),
  source: z.string().optional(),
  target: z.string().optional(),
  type: z.string().optional().describe("`automatic` finds the edges that the platform adds"),
  execution: id.optional(),
  task: id.optional(),
  process: name.optional().describe("The data process that emitted it"),
  text: z.string().max(1000).optional().describe("Words of its `meta`, in order and in any case"),
  automatic: z.stringbool().optional().describe("Whether the edges that the platform adds are included"),
  ...period,
});

type EventQuery = z.output<typeof eventFilters>;

const CONDITIONS: Record<Exclude<keyof EventQuery, "project" | "automatic">, Omit<Condition, "value">> = {
  label: { field: "label_name", op: "eq" },
  source: { field: "source_digital_identity", op: "eq" },
  target: { field: "target_digital_identity", op: "eq" },
  type: { field: "type", op: "eq" },
  execution: { field: "execution_id", op: "eq" },
  task: { field: "task_id", op: "eq" },
  process: { field: "data_process_name", op: "eq" },
  text: { field: "meta", op: "phrase" },
  from: { field: "timestamp", op: "gte" },
  to: { field: "timestamp", op: "lte" },
};

export function eventFilterOf(query: EventQuery, projects: string[] | undefined): EventFilter {
  const conditions = Object.entries(CONDITIONS).flatMap(([parameter, condition]) => {
    const value = query[parameter as keyof typeof CONDITIONS];
    return value === undefined ? [] : { ...condition, value };
  });
  return { projects, conditions, automatic: query.automatic };
}
