import { compressSync } from "snappy";
import { expect, test } from "vitest";
import { DECOMPRESSORS } from "./codecs.ts";

function block(text) {
  const bytes = compressSync(text);
  return Buffer.concat([Buffer.of(0, 0, 0, bytes.length), bytes]);
}

test("T7: snappy comes as one block from librdkafka, and as framed blocks from the Java client", async () => {
  const framed = Buffer.concat([Buffer.from("82534e41505059000000000100000001", "hex"), block("one "), block("two")]);
  expect(String(await DECOMPRESSORS.Snappy(compressSync("one two")))).toBe("one two");
  expect(String(await DECOMPRESSORS.Snappy(framed))).toBe("one two");
  await expect(DECOMPRESSORS.Snappy(framed.subarray(0, -1))).rejects.toThrow("cut short");
});
