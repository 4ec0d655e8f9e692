import { crc32 } from "node:zlib";
import type { IncomingMessage } from "../../../shared/kafka/message.ts";
import { createPayload, type Payload, type PayloadFields } from "../../../shared/model/payload.ts";

/** History finds executions by this much of a key. */
const LONGEST_KEY = 1_024;

type Subscriber = Omit<PayloadFields["messageQueue"]["kafka"], "partition" | "offset">;

/** Offsets start again when a topic is recreated, so a message's time and content are part of its name. */
export const nameOf = (
  { topic, groupId }: Subscriber,
  partition: number,
  { offset, timestamp, value }: IncomingMessage,
): string => `${groupId} ${topic} ${partition} ${offset} ${timestamp} ${value ? crc32(value) : ""}`;

export const keyOf = ({ key }: IncomingMessage): string | undefined => key?.toString("utf8", 0, LONGEST_KEY);

export function payloadOf(
  subscriber: Subscriber,
  partition: number,
  { offset, key, value, headers = {} }: IncomingMessage,
): Payload {
  // Of a repeated header the last counts, as in Kafka's own clients.
  const texts = Object.entries(headers).map(([name, each]) => [
    name,
    String((Array.isArray(each) ? each.at(-1) : each) ?? ""),
  ]);
  const kafka = { ...subscriber, partition, offset: Number(offset) };
  return createPayload(
    "messageQueue",
    { kafka, key: key?.toString("base64") ?? null, headers: Object.fromEntries(texts) },
    value ?? undefined,
  );
}
