/**
 * What started an execution. `fields` is JSON text, so that it crosses the queue and enters an isolate without being
 * parsed, and `data` is the bytes as they arrived.
 */
export interface Payload {
  kind: keyof PayloadFields;
  fields: string;
  data: Uint8Array;
}

export interface PayloadFields {
  /** `data` is the body. */
  http: {
    host: string;
    path: string;
    scheme: string;
    method: string;
    version: string;
    headers: Record<string, string | string[] | undefined>;
    query: string;
    params: Record<string, string>;
  };
  /** `data` is the message's value. `key` is base64, and null when the message has none. */
  messageQueue: {
    kafka: { brokers: string[]; groupId: string; topic: string; partition: number; offset: number };
    key: string | null;
    headers: Record<string, string>;
  };
  /** A schedule's `{scheduledAt, data}`, a stored event, or a failure's `{executionId, taskId, process, error}`. */
  event: object;
  file: { path: string; size: number; modifiedAt: string; version: string };
}

const NO_BYTES = new Uint8Array(0);

export function createPayload<Kind extends Payload["kind"]>(
  kind: Kind,
  fields: PayloadFields[Kind],
  data: Uint8Array = NO_BYTES,
): Payload {
  return { kind, fields: JSON.stringify(fields), data };
}

/** The payload of a manual run or a child execution: a POST, so that a process written for a route works unchanged. */
export function createPostPayload(data: Uint8Array, contentType = "application/json"): Payload {
  const headers = { "content-type": contentType, "content-length": String(data.length) };
  return createPayload(
    "http",
    { host: "", path: "/", scheme: "http", method: "POST", version: "HTTP/1.1", headers, query: "", params: {} },
    data,
  );
}

const CREDENTIAL_HEADER = /^(?:(?:proxy-)?authorization|cookie|x-api-key)$/i;
const MENTIONS_CREDENTIAL = /(?:authorization|cookie|x-api-key)":/i;

/** The payload as history keeps it. */
export function maskCredentials(payload: Payload): Payload {
  if (payload.kind === "event" || !MENTIONS_CREDENTIAL.test(payload.fields)) return payload;
  const fields: { headers?: Record<string, unknown> } = JSON.parse(payload.fields);
  const headers = fields.headers ?? {};
  for (const name of Object.keys(headers)) if (CREDENTIAL_HEADER.test(name)) headers[name] = "***";
  return { ...payload, fields: JSON.stringify(fields) };
}
