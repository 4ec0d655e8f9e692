import { settingName } from "../model/setting-name.ts";
import { formatSize } from "../model/units.ts";
import type { Message } from "../sandbox/task.ts";
import { failure } from "./error.ts";
import type { Call } from "./host-half.ts";

/** How far a stream is read ahead of logic, which is also about the size of the chunks that logic gets. */
export const READ_AHEAD_BYTES = 2 ** 20;

export function replyTooLarge(limit: number, advice = "stream it instead"): Error {
  const setting = settingName("maxAgentReply");
  return failure("REPLY_TOO_LARGE", `the reply is larger than ${formatSize(limit)} (${setting}); ${advice}`);
}

export async function collect(chunks: AsyncIterable<Uint8Array>, limit: number): Promise<Buffer> {
  const all: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limit) throw replyTooLarge(limit);
    all.push(chunk);
  }
  return Buffer.concat(all, size);
}

export async function* asMessages(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Message> {
  for await (const bytes of chunks) yield { json: "true", bytes };
}

/** The bytes that logic sent with a call: all at once, or as a stream. */
export type Content = Uint8Array | AsyncIterable<Uint8Array>;

export const contentOf = ({ bytes, upload }: Call): Content | undefined => upload ?? bytes;
