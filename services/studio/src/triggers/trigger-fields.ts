import { stringify } from "yaml";
import { readYaml } from "../../../../shared/project/yaml.ts";
import type { EntryField } from "../draft/entry-form.ts";
import {
  entriesOf,
  entryOf,
  listOf,
  namesOf,
  type ProjectFile,
  targetName,
  textOf,
  typeOf,
} from "../draft/project-file.ts";
import type { Values } from "../ui/form.tsx";

const half = (key: string, label: string, more: Partial<EntryField> = {}): EntryField => ({
  key,
  label,
  half: true,
  ...more,
});
const choice = (key: string, label: string, options: Record<string, string>): EntryField =>
  half(key, label, {
    preset: Object.keys(options)[0],
    options: Object.entries(options).map(([value, words]) => ({ value, label: words })),
  });

const isSigned = ({ auth }: Values): boolean => auth === "hmac";
const WILDCARDS = { placeholder: "Any; * and ? are wildcards" };

const HTTP: EntryField[] = [
  half("method", "Method", { preset: "POST", options: ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"] }),
  half("path", "Path", { required: true, placeholder: "/orders/:region" }),
  {
    ...choice("auth", "Who may call it", {
      key: "Callers with an API key",
      public: "Anyone",
      hmac: "Callers who sign the body",
    }),
    read: ({ auth }) => (entryOf(auth).hmac ? "hmac" : textOf(auth).toLowerCase() || "key"),
    write: (entry, auth) => Object.assign(entry, { auth: auth === "hmac" ? { hmac: {} } : auth }),
  },
  choice("mode", "Reply", { sync: "With the result", async: "At once, with 202" }),
  half("auth.hmac.secret", "Signing secret", { kind: "password", secret: true, required: true, when: isSigned }),
  { ...choice("auth.hmac.scheme", "Scheme", { body: "SHA-256 of the body", stripe: "Stripe" }), when: isSigned },
  half("auth.hmac.header", "Signature header", { placeholder: "x-hub-signature-256", when: isSigned }),
  half("auth.hmac.prefix", "Signature prefix", { placeholder: "sha256=", when: isSigned }),
  half("wait", "Longest wait for the result", { preset: "15s", when: ({ mode }) => mode === "sync" }),
  half("rateLimit", "Rate limit", { placeholder: "None, or such as 100/s" }),
  half("dedupe", "Run once for each", { placeholder: "body.id or header.NAME" }),
  half("cors", "CORS origins", { kind: "list" }),
  { key: "encapsulation", label: "Wrap the result in an envelope", kind: "switch", preset: true },
];

const SCHEDULE: EntryField[] = [
  half("cron", "Cron expression", { placeholder: "30 2 * * *" }),
  half("every", "Or a fixed interval", { placeholder: "5m" }),
  {
    key: "timezone",
    label: "Time zone",
    kind: "suggest",
    placeholder: "UTC",
    options: Intl.supportedValuesOf("timeZone"),
  },
  half("start", "Start", { placeholder: "2027-03-01T08:00" }),
  half("end", "End", { placeholder: "Never" }),
  choice("overlap", "If the last run is still going", { skip: "Skip", allow: "Run anyway" }),
  choice("missed", "Runs missed while down", { latest: "Run the latest", all: "Run all", none: "Run none" }),
  {
    key: "payload",
    label: "Payload",
    kind: "lines",
    placeholder: "JSON or YAML",
    read: ({ payload }) => (payload === undefined ? "" : stringify(payload).trimEnd()),
    write(entry, text) {
      // The project file's own reader, at the place where it treats numbers as a payload's.
      const { value } = readYaml(`triggers:\n t:\n  payload:\n${(text as string).replace(/^/gm, "   ")}`);
      entry.payload = (value as ProjectFile).triggers?.t?.payload ?? undefined;
    },
  },
];

export function triggerFields(type: string, file: ProjectFile): EntryField[] {
  const processes = namesOf(file, "processes");
  const agent = (kind: string): EntryField =>
    half("agent", "Agent", {
      required: true,
      hint: "From the Agents tab",
      options: entriesOf(file, "agents")
        .filter(([, each]) => typeOf(each) === kind)
        .map(([name]) => name),
    });
  const own: Record<string, EntryField[]> = {
    http: HTTP,
    schedule: SCHEDULE,
    kafka: [
      agent("kafka"),
      half("topic", "Topic", { required: true }),
      half("group", "Consumer group", { placeholder: "logicrail.PROJECT.TRIGGER" }),
      choice("from", "A new group starts at", { earliest: "The earliest message", latest: "The latest message" }),
      choice("ordering", "Keep the order", { key: "Of equal keys", partition: "Of each partition", none: "No" }),
      half("sessionTimeout", "Session timeout", { preset: "10s" }),
      half("resultTopic", "Result topic"),
      half("deadLetterTopic", "Dead-letter topic"),
    ],
    file: [
      agent("files"),
      half("match", "Patterns", { kind: "list", placeholder: "in/*.csv" }),
      half("every", "Look every", { preset: "10s" }),
      half("settle", "Complete when unchanged for", { placeholder: "30s" }),
      { key: "existing", label: "Also run for files that are there already", kind: "switch" },
    ],
    event: [
      { key: "label", label: "Label", ...WILDCARDS },
      half("source", "Source", WILDCARDS),
      half("target", "Target", WILDCARDS),
    ],
    failure: [
      {
        key: "of",
        label: "Failures of",
        kind: "list",
        options: processes,
        hint: "If empty, of any data process but its own",
      },
    ],
  };
  return [
    ...(own[type] ?? []),
    {
      key: "processes",
      label: "Data processes",
      kind: "list",
      required: true,
      options: processes,
      read: (entry) => listOf(entry.processes).map(targetName),
      // A target may have a key of its own in the result.
      write: (entry, names) =>
        Object.assign(entry, {
          processes: (names as string[]).map(
            (name) => listOf(entry.processes).find((each) => targetName(each) === name) ?? name,
          ),
        }),
    },
    half("enabled", "Enabled", { kind: "switch", preset: true }),
    half("parallel", "Run them in parallel", {
      kind: "switch",
      when: (values) => (values.processes as string[]).length > 1,
    }),
  ];
}
