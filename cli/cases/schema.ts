import { z } from "zod";
import { TASK_STATUSES } from "../../shared/model/execution.ts";
import { name, text } from "../../shared/model/name.ts";

const data = z.unknown().optional();
const texts = z.record(z.string(), text);

const mock = z
  .strictObject({
    when: z.record(z.string(), z.unknown()).optional().describe("Keys that the call must have. By default, any call"),
    reply: data.describe(
      "An HTTP body, rows, a count of rows, a file's content, a listing, events, or a child's result",
    ),
    status: z.int().min(200).max(599).optional().describe("An HTTP reply's status; 200 by default"),
    headers: texts.optional().describe("An HTTP reply's headers"),
    error: z
      .union([text.transform((message) => ({ message })), z.strictObject({ message: text, code: text.optional() })])
      .optional()
      .describe("Makes the call throw: a message, or `{ message, code }`"),
  })
  .refine(({ reply, error }) => reply === undefined || error === undefined, "give either `reply` or `error`");
export type Mock = z.output<typeof mock>;

const expectation = z.strictObject({
  status: z
    .enum(TASK_STATUSES)
    .exclude(["queued", "running", "cancelled"])
    .optional()
    .describe("By default `success`, unless `error` is given"),
  error: data.describe("A part of the error's message, or keys of `{ name, message }`"),
  result: data.describe("The whole result"),
  statusCode: z.int().optional().describe("The HTTP status that a route would answer with"),
  headers: data.describe("Headers that the result must have"),
  events: data.describe("Every event in order, each with keys of `{ label, source, target, meta, type }`"),
  logs: data.describe("Every log line in order, each its message or keys of `{ level, message }`"),
  calls: data.describe("Every agent call in order, each with some of its keys"),
  localStorage: data.describe("Keys that local storage must hold afterwards"),
});
export type Expectation = z.output<typeof expectation>;

export const caseSchema = z.strictObject({
  name: text.describe("What the case shows"),
  process: name.optional().describe("The data process to run. By default the trigger's, or the project's only one"),
  trigger: name
    .optional()
    .describe("Gives the payload the form that this trigger would. By default it is an HTTP POST"),
  payload: data.describe("The body, message, event or file record. Text is sent as it is, and other values as JSON"),
  headers: texts.optional().describe("The request's or the Kafka message's headers"),
  query: z.union([text, texts]).optional().describe("The request's query"),
  params: texts.optional().describe("The route's path parameters"),
  key: text.optional().describe("The Kafka message's key"),
  at: z.iso.datetime({ offset: true }).optional().describe("The schedule's tick, such as 2027-01-31T02:30:00Z"),
  recorded: z
    .strictObject({
      kind: z.enum(["http", "messageQueue", "event", "file"]),
      fields: z.record(z.string(), z.unknown()),
    })
    .optional()
    .describe("All of a saved execution's payload but its bytes"),
  agents: z
    .record(z.string(), z.union([z.array(mock), mock.transform((one) => [one])]))
    .default({})
    .describe("Mocked replies, by the agent's name in the project, or `ProcessAgent` or `EventAgent`"),
  localStorage: z.record(z.string(), z.unknown()).default({}).describe("What local storage holds beforehand"),
  expect: expectation.default({}).describe("What is checked"),
});
export type CaseSpec = z.output<typeof caseSchema>;

export const caseFileSchema = z
  .array(caseSchema, "expected a list of cases, each starting with `- name:`")
  .min(1, "the file holds no case");

/** For editors, which complete and check a file of cases with it. */
export function casesJsonSchema(): object {
  return { title: "Logicrail test cases", ...z.toJSONSchema(caseFileSchema, { io: "input", target: "draft-7" }) };
}
