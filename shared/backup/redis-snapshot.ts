// Asks Redis for a copy of itself as a replica would. Redis forks, so the copy is of one moment and no caller waits for it.

import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import type { RedisOptions } from "ioredis";
import { Problem } from "../model/problem.ts";

/** Redis sends a line break every second while it prepares. */
const SILENCE_MS = 60_000;
const HEADER = /\$(?:EOF:(.{40})|(\d+))\r\n/;
const REFUSAL = /^-(.*)\r\n/m;

const encode = (words: string[]): string =>
  `*${words.length}\r\n${words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join("")}`;

/**
 * Takes the RDB file out of a reply to SYNC, which states either its length or a mark that follows it. `onTaken` is
 * called once the moment of the copy has passed.
 */
export async function* readRdb(reply: AsyncIterable<Buffer>, onTaken: () => void): AsyncGenerator<Buffer> {
  let held: Buffer = Buffer.alloc(0);
  let end: { mark: Buffer; left: number } | undefined;
  for await (const chunk of reply) {
    held = Buffer.concat([held, chunk]);
    if (!end) {
      const text = held.toString("latin1");
      const header = HEADER.exec(text);
      const [, refusal] = REFUSAL.exec(text.slice(0, header?.index)) ?? [];
      if (refusal)
        throw new Problem(
          501,
          `Redis refused to give a snapshot (${refusal}). A backup needs the SYNC and REPLCONF commands.`,
        );
      if (!header) continue;
      end = { mark: Buffer.from(header[1] ?? "", "latin1"), left: Number(header[2] ?? Number.POSITIVE_INFINITY) };
      held = held.subarray(header.index + header[0].length);
      onTaken();
    }
    const length = Math.min(end.left, Math.max(0, held.length - end.mark.length));
    yield held.subarray(0, length);
    held = held.subarray(length);
    end.left -= length;
    if (end.left === 0 || (end.mark.length > 0 && held.equals(end.mark))) return;
  }
  throw new Problem(503, "Redis closed the connection before its snapshot was complete. Try again.");
}

/** The bytes of an RDB file. */
export async function* snapshotRedis(
  { path, host, port = 6379, tls, username, password }: RedisOptions,
  onTaken: () => void,
): AsyncGenerator<Buffer> {
  const address = path ? { path } : { host, port };
  const socket: Socket = tls
    ? connectTls({ ...address, ...(typeof tls === "object" && tls) })
    : connect(address as { path: string });
  socket.setTimeout(SILENCE_MS, () =>
    socket.destroy(new Problem(503, "Redis fell silent during its snapshot. Try again.")),
  );
  try {
    const setup = [
      ["REPLCONF", "capa", "eof"],
      ["REPLCONF", "rdb-only", "1"],
    ];
    if (password) setup.unshift(["AUTH", username || "default", password]);
    // Redis refuses SYNC from a client that has replies waiting, so these cannot be sent together.
    for (const command of setup) {
      socket.write(encode(command));
      await once(socket, "readable");
      const reply = socket.read();
      if (String(reply) !== "+OK\r\n")
        throw new Problem(501, `Redis refused ${command[0]} (${String(reply).trim()}), which a backup needs`);
    }
    socket.write(encode(["SYNC"]));
    yield* readRdb(socket, onTaken);
  } finally {
    socket.destroy();
  }
}
