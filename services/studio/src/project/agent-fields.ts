import type { EntryField } from "../draft/entry-form.ts";
import { textOf } from "../draft/project-file.ts";
import type { Values } from "../ui/form.tsx";

const url = (placeholder: string, hint?: string): EntryField => ({
  key: "url",
  label: "URL",
  required: true,
  placeholder,
  hint,
});
const password = (key: string, label: string): EntryField => ({
  key,
  label,
  kind: "password",
  secret: true,
  half: true,
});
const hasScheme =
  (scheme: string) =>
  (values: Values): boolean =>
    new RegExp(`^(${scheme}:|\\$)`).test(values.url as string);
const usesOauth = (values: Values): boolean => values["oauth2.tokenUrl"] !== "";

const LOGIN: EntryField[] = [{ key: "username", label: "User name", half: true }, password("password", "Password")];

/** Certificates and the rarer keys are edited in the project file. */
export const AGENT_FIELDS: Record<string, EntryField[]> = {
  http: [
    url("https://crm.example.com/api", "Logic can reach only what is under it."),
    { key: "headers", label: "Headers", kind: "pairs" },
    ...LOGIN,
    { key: "rateLimit", label: "Rate limit", placeholder: "10/s", half: true },
    { key: "oauth2.tokenUrl", label: "OAuth 2 token URL", half: true },
    { key: "oauth2.clientId", label: "Client id", half: true, when: usesOauth },
    { ...password("oauth2.clientSecret", "Client secret"), when: usesOauth },
    { key: "oauth2.scope", label: "Scope", when: usesOauth },
  ],
  database: [
    url("postgres://user:password@host/database", "postgres: or mysql:"),
    { key: "maxConnections", label: "Most connections", preset: "10", half: true },
  ],
  files: [
    url("s3://bucket/in", "s3:, sftp:, ftp:, ftps: or file:"),
    ...LOGIN,
    { key: "endpoint", label: "S3 endpoint", half: true, when: hasScheme("s3") },
    { key: "region", label: "S3 region", half: true, when: hasScheme("s3") },
    { key: "hostKey", label: "SFTP host key", placeholder: "SHA256:…", when: hasScheme("sftp") },
    { key: "privateKey", label: "SFTP private key", kind: "lines", secret: true, when: hasScheme("sftp") },
  ],
  mail: [url("smtps://mail.example.com"), ...LOGIN],
  kafka: [
    { key: "brokers", label: "Brokers", kind: "list", required: true, placeholder: "kafka:9092" },
    {
      key: "tls",
      label: "Use TLS",
      kind: "switch",
      read: ({ tls }) => Boolean(tls) && !/^(no|off|false)$/i.test(textOf(tls)),
    },
    { key: "sasl.username", label: "SASL user name", half: true },
    password("sasl.password", "SASL password"),
    {
      key: "sasl.mechanism",
      label: "SASL mechanism",
      options: ["plain", "scram-sha-256", "scram-sha-512"],
      preset: "plain",
      half: true,
      when: (values) => values["sasl.username"] !== "",
    },
  ],
};
