import { z } from "zod";
import { text } from "./name.ts";
import { rate } from "./units.ts";

/** A private certificate authority to trust besides the usual ones, and a client certificate with its key; all PEM. */
const tls = { ca: text.optional(), cert: text.optional(), key: text.optional() };

const http = z.strictObject({
  type: z.literal("http"),
  url: text,
  headers: z.record(z.string(), text).optional(),
  rateLimit: rate.optional(),
  username: text.optional(),
  password: text.optional(),
  oauth2: z
    .strictObject({
      tokenUrl: text,
      clientId: text,
      clientSecret: text,
      scope: text.optional(),
      audience: text.optional(),
    })
    .optional(),
  ...tls,
});

const database = z.strictObject({
  type: z.literal("database"),
  url: text,
  maxConnections: z.int().min(1).default(10),
  ...tls,
});

const files = z.strictObject({
  type: z.literal("files"),
  url: text,
  endpoint: text.optional(),
  region: text.optional(),
  username: text.optional(),
  password: text.optional(),
  sessionToken: text.optional(),
  privateKey: text.optional(),
  passphrase: text.optional(),
  hostKey: text.optional(),
  /** Whether SFTP and FTP write under another name first, and rename the file once it is whole. The default is true. */
  atomic: z.boolean().optional(),
  ...tls,
});

const mail = z.strictObject({
  type: z.literal("mail"),
  url: text,
  username: text.optional(),
  password: text.optional(),
  ...tls,
});

const kafka = z.strictObject({
  type: z.literal("kafka"),
  brokers: z.array(text).min(1),
  tls: z.union([z.boolean(), z.strictObject(tls)]).optional(),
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
