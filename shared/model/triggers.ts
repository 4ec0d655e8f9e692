import { z } from "zod";
import { name, text } from "./name.ts";
import { duration, rate } from "./units.ts";

const target = z.union([
  name.transform((process) => ({ process, as: process })),
  z
    .strictObject({ process: name, as: name.optional() })
    .transform(({ process, as }) => ({ process, as: as ?? process })),
]);

const common = {
  processes: z.array(target).min(1).max(1000),
  enabled: z.boolean().default(true),
  parallel: z.boolean().default(false),
};

const hmac = z.strictObject({
  secret: text,
  header: z.string().toLowerCase().optional(),
  prefix: z.string().default(""),
  scheme: z.enum(["body", "stripe"]).default("body"),
});

const http = z.strictObject({
  type: z.literal("http"),
  method: z
    .string()
    .trim()
    .toUpperCase()
    .pipe(z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]))
    .default("POST"),
  path: text.transform((path) => `/${path.trim().split("/").filter(Boolean).join("/")}`),
  mode: z.enum(["sync", "async"]).default("sync"),
  wait: duration.prefault("15s"),
  encapsulation: z.boolean().default(true),
  auth: z.union([z.enum(["key", "public"]), z.strictObject({ hmac })]).default("key"),
  dedupe: z
    .string()
    .regex(/^(body|header)\..+$/, "expected body.FIELD or header.NAME")
    .optional(),
  rateLimit: rate.optional(),
  cors: z.array(z.string()).optional(),
  ...common,
});

const schedule = z.strictObject({
  type: z.literal("schedule"),
  cron: z.string().trim().optional(),
  every: duration.optional(),
  start: z.string().optional(),
  end: z.string().optional(),
  timezone: z.string().default("UTC"),
  payload: z.unknown().optional(),
  overlap: z.enum(["skip", "allow"]).default("skip"),
  missed: z.enum(["latest", "all", "none"]).default("latest"),
  ...common,
});

const kafka = z.strictObject({
  type: z.literal("kafka"),
  agent: name,
  topic: text,
  group: text.optional(),
  from: z.enum(["earliest", "latest"]).default("earliest"),
  ordering: z.enum(["key", "partition", "none"]).default("key"),
  resultTopic: text.optional(),
  deadLetterTopic: text.optional(),
  ...common,
});

const file = z.strictObject({
  type: z.literal("file"),
  agent: name,
  match: text.default("*"),
  every: duration.prefault("10s"),
  existing: z.boolean().default(false),
  ...common,
});

const event = z.strictObject({
  type: z.literal("event"),
  label: text.optional(),
  source: text.optional(),
  target: text.optional(),
  ...common,
});

const failure = z.strictObject({ type: z.literal("failure"), of: z.array(name).optional(), ...common });

/** A trigger as the project file states it. Durations come out in milliseconds. */
export const triggerConfig = z.discriminatedUnion("type", [http, schedule, kafka, file, event, failure]);
export type TriggerConfig = z.output<typeof triggerConfig>;
