import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { startValkey } from "../../tests/support/valkey.ts";
import { Problem } from "../model/problem.ts";
import { readRdb, snapshotRedis } from "./redis-snapshot.ts";

const MARK = "0123456789".repeat(4);
const read = (chunks) => buffer(readRdb(Readable.from(chunks), () => {}));

test("the file comes out whole however the reply is cut into chunks, and a reply that ends early is refused", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.uint8Array({ minLength: 1, maxLength: 200, size: "max" }),
      fc.boolean(),
      fc.array(fc.nat(300)),
      fc.nat(),
      async (bytes, marked, cuts, lost) => {
        const file = Buffer.concat([Buffer.from("-ERR x\r\n$1\r\n"), bytes]);
        const reply = Buffer.concat([
          Buffer.from(marked ? `\n\n$EOF:${MARK}\r\n` : `\n$${file.length}\r\n`),
          file,
          Buffer.from(marked ? MARK : ""),
        ]);
        const edges = [0, ...cuts.sort((a, b) => a - b), reply.length + 300];
        expect(await read(edges.slice(1).map((edge, index) => reply.subarray(edges[index], edge)))).toEqual(file);
        await expect(read([reply.subarray(0, lost % reply.length)])).rejects.toBeInstanceOf(Problem);
      },
    ),
    { seed: 7 },
  );
});

test.each(["yes", "no"])("a server with a password and repl-diskless-sync %s gives an RDB file", async (diskless) => {
  const { port } = await startValkey({
    requirepass: "pässword",
    "repl-diskless-sync": diskless,
    "repl-diskless-sync-delay": 0,
  });
  const take = (password) => buffer(snapshotRedis({ host: "127.0.0.1", port, password }, () => {}));
  const file = await take("pässword");
  // It ends with an end mark and a checksum of eight bytes.
  expect([file.toString("latin1", 0, 5), file.at(-9)]).toEqual([expect.stringMatching(/REDIS|VALKE/), 0xff]);
  await expect(take("wrong")).rejects.toThrow("WRONGPASS");
});
