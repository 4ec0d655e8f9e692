import { z } from "zod";
import { topicName } from "../kafka/message.ts";
import { timingFault } from "../triggers/timing-fault.ts";
import { name, text } from "./name.ts";
import { duration, rate } from "./units.ts";

const target = z.union([
  name.transform((process) => ({ process, as: process })),
  z
    .strictObject({ process: name, as: name.optional() })
    .transform(({ process, as }) => ({ process, as: as ?? process })),
]);

const common = {
  processes: z.array(target).min(1).max(1000).describe("The data processes to run, each with the same payload"),
  enabled: z.boolean().default(true).describe("Whether it fires"),
  parallel: z.boolean().default(false).describe("Run the processes together instead of in order"),
};

const hmac = z.strictObject({
  secret: text.describe("The key that callers sign with"),
  header: z.string().toLowerCase().optional().describe("The header that holds the signature"),
  prefix: z.string().default("").describe("What precedes the signature, such as sha256="),
  scheme: z.enum(["body", "stripe"]).default("body").describe("`stripe` signs a timestamp with the body"),
});

const http = z.strictObject({
  type: z.literal("http"),
  method: z
    .string()
    .trim()
    .toUpperCase()
    .pipe(z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]))
    .default("POST")
    .describe("The HTTP method"),
  path: text
    .transform((path) => `/${path.trim().split("/").filter(Boolean).join("/")}`)
    .describe("`:name` matches one segment"),
  mode: z.enum(["sync", "async"]).default("sync").describe("`async` answers 202 at once"),
  wait: duration.prefault("15s").describe("After this long a sync call gets the async reply"),
  encapsulation: z.boolean().default(true).describe("Wrap the result in `_status`, `_metadata` and `data`"),
  auth: z
    .union([z.enum(["key", "public"]), z.strictObject({ hmac })])
    .default("key")
    .describe("Who may call: an API key, anyone, or a signed request"),
  dedupe: z
    .string()
    .regex(/^(body|header)\..+$/, "expected body.FIELD or header.NAME")
    .optional()
    .describe("body.FIELD or header.NAME, used as the Idempotency-Key"),
  rateLimit: rate.optional().describe("Calls to accept, such as 100/s"),
  cors: z.array(z.string()).optional().describe("Origins whose pages may call"),
  ...common,
});

const moment = z
  .string()
  .transform((input) => input.trim().replace(" ", "T"))
  .pipe(
    z.union(
      [z.iso.date(), z.iso.datetime({ local: true, offset: true }), z.iso.datetime({ precision: -1, offset: true })],
      "expected a date or time such as 2027-03-01, 2027-03-01T08:00 or 2027-03-01T08:00:00Z",
    ),
  );

const schedule = z
  .strictObject({
    type: z.literal("schedule"),
    cron: z.string().trim().optional().describe("Five fields, or six with seconds first"),
    every: duration.optional().describe("A fixed interval, in place of `cron`"),
    start: moment.optional().describe("No tick before this; `every` counts from it"),
    end: moment.optional().describe("No tick after this; a date includes its day"),
    timezone: z.string().trim().default("UTC").describe("A name such as Europe/London"),
    payload: z.unknown().optional().describe("Given to every tick"),
    overlap: z.enum(["skip", "allow"]).default("skip").describe("For a tick that finds the last one still running"),
    missed: z.enum(["latest", "all", "none"]).default("latest").describe("Ticks to run of those missed while down"),
    ...common,
  })
  .superRefine((timing, context) => {
    const fault = context.issues.length === 0 && timingFault(timing);
    if (fault) context.addIssue({ code: "custom", path: [fault.key], message: fault.message });
  });

const topic = text.pipe(topicName);

const kafka = z
  .strictObject({
    type: z.literal("kafka"),
    agent: name.describe("A kafka agent"),
    topic: topic.describe("The topic to read"),
    group: text.pipe(z.string().trim().min(1)).optional().describe("By default logicrail.PROJECT.TRIGGER"),
    from: z.enum(["earliest", "latest"]).default("earliest").describe("Where a new group starts"),
    ordering: z.enum(["key", "partition", "none"]).default("key").describe("Which messages run one after another"),
    resultTopic: topic.optional().describe("Gets each result, under the same key"),
    deadLetterTopic: topic.optional().describe("Gets each message whose last attempt failed"),
    sessionTimeout: duration
      .refine((ms) => ms >= 2_000 && ms <= 45_000, "expected 2s to 45s")
      .prefault("10s")
      .describe("How long the partitions of a replica that died wait for another"),
    ...common,
  })
  .superRefine((trigger, context) => {
    for (const key of ["resultTopic", "deadLetterTopic"] as const) {
      const message = "the trigger would read its own output without end; name another topic";
      if (trigger[key] === trigger.topic) context.addIssue({ code: "custom", path: [key], message });
    }
  });

const pattern = text
  .transform((input) =>
    input
      .trim()
      .normalize()
      .replace(/^(\.?\/)+/, ""),
  )
  .refine(
    (input) => !/\{.*,.*\}/.test(input),
    'only *, ? and ** are special; give several patterns as a list: ["*.csv", "*.json"]',
  )
  .refine((input) => !input.includes("\\"), "folders are separated by /, also on Windows, and nothing is escaped")
  .refine(
    (input) => input.split("/").every((part) => !/^\.{0,2}$/.test(part)),
    "expected a pattern for files under the agent's root, such as in/*.csv",
  );

const file = z.strictObject({
  type: z.literal("file"),
  agent: name.describe("A files agent"),
  match: z
    .union([pattern.transform((one) => [one]), z.array(pattern).min(1)])
    .default(["*"])
    .describe("* and ? stay within a name; ** is any depth of folders"),
  every: duration
    .refine((ms) => ms >= 100 && ms <= 7 * 86_400_000, "expected 100ms to 7d")
    .prefault("10s")
    .describe("The pause between polls"),
  settle: duration.optional().describe("How long a file must stay unchanged to count as complete"),
  existing: z.boolean().default(false).describe("Whether files that were there at the first deploy fire"),
  ...common,
});

const event = z.strictObject({
  type: z.literal("event"),
  label: text.optional().describe("The event's label; * and ? are wildcards"),
  source: text.optional().describe("The same for its source"),
  target: text.optional().describe("The same for its target"),
  ...common,
});

const failure = z.strictObject({
  type: z.literal("failure"),
  of: z.array(name).optional().describe("The processes to watch; by default, all but its own"),
  ...common,
});

/** A trigger as the project file states it. Durations come out in milliseconds. */
export const triggerConfig = z.discriminatedUnion("type", [http, schedule, kafka, file, event, failure]);
export type TriggerConfig = z.output<typeof triggerConfig>;
