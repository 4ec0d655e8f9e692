import { z } from "zod";
import { text } from "./name.ts";
import { rate } from "./units.ts";

const optional = (description: string): z.ZodOptional<typeof text> => text.optional().describe(description);

const tls = {
  ca: optional("A private certificate authority to trust besides the usual ones, as PEM text"),
  cert: optional("A client certificate, as PEM text"),
  key: optional("The client certificate's key, as PEM text"),
};

const credentials = {
  username: optional("The user, if the URL has none"),
  password: optional("The user's password, if the URL has none"),
};

const http = z.strictObject({
  type: z.literal("http"),
  url: text.describe("Every request stays under this URL, and carries its query"),
  headers: z.record(z.string(), text).optional().describe("Sent with each request, unless logic sets that header"),
  rateLimit: rate.optional().describe("Requests across the cluster, such as `10/s`; further ones wait"),
  ...credentials,
  oauth2: z
    .strictObject({
      tokenUrl: text.describe("Where tokens are asked for"),
      clientId: text.describe("The client's id"),
      clientSecret: text.describe("The client's secret"),
      scope: optional("Scopes, separated by spaces"),
      audience: optional("The API that the token is for, where the server wants it named"),
    })
    .optional()
    .describe("The client credentials grant"),
  ...tls,
});

const database = z.strictObject({
  type: z.literal("database"),
  url: text.describe("`postgres://` or `mysql://`, then `USER:PASSWORD@HOST/DATABASE`"),
  maxConnections: z.int().min(1).default(10).describe("For each worker"),
  ...tls,
});

const files = z.strictObject({
  type: z.literal("files"),
  url: text.describe("The agent's root: `s3://`, `sftp://`, `ftp://`, `ftps://` or `file:`"),
  endpoint: optional("S3: the server, if it is not Amazon's"),
  region: optional("S3: by default `us-east-1`"),
  username: optional("The user, or the S3 access key"),
  password: optional("The password, or the S3 secret key"),
  sessionToken: optional("S3: the token of temporary credentials"),
  privateKey: optional("SFTP: the user's key, as text"),
  passphrase: optional("SFTP: what that key is encrypted with"),
  hostKey: optional("SFTP, required: the server's `SHA256:…` fingerprint or public key; there may be several"),
  atomic: z
    .boolean()
    .optional()
    .describe("SFTP and FTP: write under another name, and rename the file once it is whole; by default true"),
  ...tls,
});

const mail = z.strictObject({
  type: z.literal("mail"),
  url: text.describe("`smtp://` or `smtps://`, then `USER:PASSWORD@HOST`"),
  ...credentials,
  ...tls,
});

const kafka = z.strictObject({
  type: z.literal("kafka"),
  brokers: z.array(text).min(1).describe("Each as `HOST:PORT`"),
  tls: z
    .union([z.boolean(), z.strictObject(tls)])
    .optional()
    .describe("`true`, or the certificates to use"),
  sasl: z
    .strictObject({
      mechanism: z.enum(["plain", "scram-sha-256", "scram-sha-512"]).default("plain").describe("How to sign in"),
      username: text.describe("The user"),
      password: text.describe("The user's password"),
    })
    .optional()
    .describe("Credentials for the brokers"),
});

/** An agent as the project file states it. Any string may still hold `${secret.NAME}`. */
export const agentConfig = z.discriminatedUnion("type", [http, database, files, mail, kafka]);
export type AgentConfig = z.output<typeof agentConfig>;
