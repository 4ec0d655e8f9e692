import { z } from "zod";
import { ROLES } from "../access/caller.ts";

const grant = z.object({ project: z.string(), role: z.enum(ROLES) });

export const userName = z
  .string()
  .trim()
  .toLowerCase()
  .normalize()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N}.@+_-]{0,127}$/u,
    "a user's name has up to 128 letters, digits and . @ + _ -, and starts with a letter or digit",
  );

export const password = z.string().min(8, "a password has at least 8 characters").max(1024);

export const user = z.object({
  name: z.string(),
  administrator: z.boolean(),
  grants: z.array(grant),
  createdAt: z.iso.datetime(),
});
export type User = z.output<typeof user>;

export const member = z.object({ name: z.string(), role: z.enum(ROLES) });
export type Member = z.output<typeof member>;

export const session = user.omit({ createdAt: true }).extend({
  kind: z.enum(["user", "key", "token", "anonymous"]),
  gatewayUrl: z.string().nullable().describe("Where callers reach the HTTP routes, if the server was told"),
  version: z.string(),
});
export type Session = z.output<typeof session>;

export const signInLink = z.object({
  path: z.string().describe("Append it to the control URL"),
  expiresAt: z.iso.datetime(),
});
export type SignInLink = z.output<typeof signInLink>;

export const auditEntry = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  actor: z.string(),
  action: z.string(),
  project: z.string().optional(),
  revision: z.int().optional(),
  target: z.string().optional(),
  details: z.record(z.string(), z.unknown()).optional(),
  address: z.string().describe("The peer that the request came from"),
});
export type AuditEntry = z.output<typeof auditEntry>;
