import type { PayloadFields } from "../model/payload.ts";
import { bytesOf } from "./context.ts";
import { member } from "./members.ts";
import { fromStored } from "./session-storage.ts";
import { currentLogic, host, parse, type Task } from "./task-state.ts";
import type { Multipart } from "./web/multipart.ts";

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);

const asArgs = (value: unknown): object => (isRecord(value) ? value : value === undefined ? {} : { value });

/** An integer that a number cannot hold becomes a string of its digits. */
function parseExactly(text: string): unknown {
  if (!/\d{16}/.test(text)) return parse(text);
  return parse(text, (_key, value, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value,
  );
}

/** A name that is given more than once has an array of its values. */
function fieldsOf(pairs: [string, unknown][]): object {
  const groups = [...Map.groupBy(pairs, ([name]) => name)];
  return Object.fromEntries(groups.map(([name, each]) => [name, each[1] ? each.map((pair) => pair[1]) : each[0]?.[1]]));
}

const queryOf = (query: string): object => (query ? fieldsOf(parse(host("parseQuery", query))) : {});

/** Content of no stated type is JSON if it parses, else text if it is UTF-8, else bytes. */
function contentOf(bytes: Uint8Array, contentType: string): unknown {
  if (bytes.length === 0) return undefined;
  const type = (contentType.split(";", 1)[0] as string).trim().toLowerCase();
  if (type === "multipart/form-data") return fieldsOf(member<Multipart>("multipart").parse(bytes, contentType));
  if (type === "application/octet-stream") return bytes;
  const isJson = type === "application/json" || type.endsWith("+json");
  const charset = type.length < contentType.length ? /charset="?([\w-]+)/i.exec(contentType)?.[1] : undefined;
  const decoder = new TextDecoder(charset, { fatal: true });
  let text: string | undefined;
  try {
    text = decoder.decode(bytes);
    // curl and fetch label JSON as a form or as text unless they are told otherwise.
    if (isJson || !type || /^\s*[[{]/.test(text)) return parseExactly(text);
  } catch (error) {
    if (isJson) throw new SyntaxError(`The body is labelled ${type} and is not JSON: ${(error as Error).message}`);
  }
  return text !== undefined && type === "application/x-www-form-urlencoded" ? queryOf(text) : (text ?? bytes);
}

function payloadArgs(task: Task): object {
  const { payloadKind } = task.header;
  if (payloadKind === "messageQueue") return asArgs(contentOf(bytesOf(task), ""));
  if (payloadKind === "http") {
    const { headers, query, params } = parse(task.payloadFields) as PayloadFields["http"];
    const content = contentOf(bytesOf(task), String(headers["content-type"] ?? ""));
    return { ...queryOf(query), ...asArgs(content), ...params };
  }
  const fields = parseExactly(task.payloadFields) as Record<string, unknown>;
  return "scheduledAt" in fields ? asArgs(fields.data ?? undefined) : fields;
}

export function argsOf(task: Task): object {
  const { actionResult } = task;
  const given = actionResult === undefined ? payloadArgs(task) : asArgs(fromStored(actionResult) ?? undefined);
  return { ...given, ...currentLogic().variables };
}
