import { z } from "zod";
import { text } from "./name.ts";
import { rate } from "./units.ts";

const http = z.strictObject({
  type: z.literal("http"),
  url: text,
  headers: z.record(z.string(), text).optional(),
  rateLimit: rate.optional(),
  username: text.optional(),
  password: text.optional(),
  oauth2: z.strictObject({ tokenUrl: text, clientId: text, clientSecret: text, scope: text.optional() }).optional(),
});

const database = z.strictObject({ type: z.literal("database"), url: text, maxConnections: z.int().min(1).default(10) });

const files = z.strictObject({
  type: z.literal("files"),
  url: text,
  endpoint: text.optional(),
  region: text.optional(),
  username: text.optional(),
  password: text.optional(),
  privateKey: text.optional(),
  hostKey: text.optional(),
});

const mail = z.strictObject({ type: z.literal("mail"), url: text });

const kafka = z.strictObject({
  type: z.literal("kafka"),
  brokers: z.array(text).min(1),
  tls: z
    .union([z.boolean(), z.strictObject({ ca: text.optional(), cert: text.optional(), key: text.optional() })])
    .optional(),
  sasl: z
    .strictObject({
      mechanism: z.enum(["plain", "scram-sha-256", "scram-sha-512"]).default("plain"),
      username: text,
      password: text,
    })
    .optional(),
});

/** An agent as the project file states it. Any string may still hold `${secret.NAME}`. */
export const agentConfig = z.discriminatedUnion("type", [http, database, files, mail, kafka]);
export type AgentConfig = z.output<typeof agentConfig>;
