import { z } from "zod";

export const topicName = z
  .string()
  .trim()
  .regex(/^(?!\.\.?$)[\w.-]{1,249}$/, "a topic's name has 1 to 249 characters: a to z, A to Z, digits and . _ -");

/** A header that is repeated has a list of values. */
export type Headers = Record<string, Buffer | string | (Buffer | string)[] | undefined>;

export interface OutgoingMessage {
  key: Buffer | null;
  /** Null is a tombstone. */
  value: Buffer | null;
  headers?: Headers;
}

export interface IncomingMessage extends OutgoingMessage {
  offset: string;
  timestamp: string;
}

/** The `code` of the error for a message that the broker will never take, such as one that is too large. */
export const MESSAGE_REFUSED = "MESSAGE_REFUSED";

/** The broker's own `code` for that. */
export const NO_SUCH_TOPIC = "UNKNOWN_TOPIC_OR_PARTITION";

/** About what a message takes besides its key, value and headers. */
const OVERHEAD_BYTES = 20;

export function sizeOf({ key, value, headers }: OutgoingMessage): number {
  let size = OVERHEAD_BYTES + (key?.length ?? 0) + (value?.length ?? 0);
  for (const name in headers) for (const each of [headers[name]].flat()) size += name.length + (each?.length ?? 0);
  return size;
}
