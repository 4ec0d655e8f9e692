import { promisify } from "node:util";
import { gunzip, zstdDecompress } from "node:zlib";

/** Brokers take batches of about a megabyte. One that inflates past this would endanger every other trigger here. */
const LIMIT = { maxOutputLength: 256 * 2 ** 20 };

const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;

/** librdkafka writes one raw block. The Java client writes a header, and then blocks that each follow their length. */
function snappyBlocks(bytes: Buffer): Buffer[] {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return [bytes];
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const start = at + 4;
    at = start > bytes.length ? start : start + bytes.readUInt32BE(at);
    if (at > bytes.length) throw new Error("a snappy batch is cut short");
    blocks.push(bytes.subarray(start, at));
  }
  return blocks;
}

/** By their names in kafkajs. A native library is loaded by the first batch that needs it. */
export const DECOMPRESSORS = {
  GZIP: (bytes: Buffer): Promise<Buffer> => promisify(gunzip)(bytes, LIMIT),
  ZSTD: (bytes: Buffer): Promise<Buffer> => promisify(zstdDecompress)(bytes, LIMIT),
  LZ4: async (bytes: Buffer): Promise<Buffer> => (await import("lz4-napi")).decompressFrame(bytes),
  async Snappy(bytes: Buffer): Promise<Buffer> {
    const { uncompressSync } = await import("snappy");
    return Buffer.concat(snappyBlocks(bytes).map((block) => uncompressSync(block) as Buffer));
  },
};
