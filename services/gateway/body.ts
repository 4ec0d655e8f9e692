import type { IncomingMessage } from "node:http";
import { promisify } from "node:util";
import { brotliDecompress, gunzip, inflate, zstdDecompress } from "node:zlib";
import type { Limits } from "../../shared/model/limits.ts";
import { Problem } from "../../shared/model/problem.ts";
import { settingName } from "../../shared/model/setting-name.ts";
import { formatSize } from "../../shared/model/units.ts";
import { bodyTooLarge } from "../../shared/queue/submit.ts";

type Decoder = (bytes: Buffer, options: { maxOutputLength: number }) => Promise<Buffer>;

const DECODERS = new Map<string, Decoder>([
  ["gzip", promisify(gunzip)],
  ["x-gzip", promisify(gunzip)],
  ["deflate", promisify(inflate)],
  ["br", promisify(brotliDecompress)],
  ["zstd", promisify(zstdDecompress)],
]);
const MAX_ENCODINGS = 2;
/** A small body is taken however many large ones are being held. */
const SMALL_BYTES = 16 * 1024;

/** The bytes that one request has set aside. */
export interface Share {
  bytes: number;
}

/** Reads bodies within `maxBody` each and `maxBuffered` in all. */
export interface Bodies {
  /** The bytes as they were before any `Content-Encoding`. The request's headers then describe those bytes. */
  read(request: IncomingMessage, share: Share): Promise<Buffer>;
  release(share: Share): void;
}

export function createBodies(limits: Limits): Bodies {
  let buffered = 0;

  function resize(share: Share, bytes: number): Problem | undefined {
    const others = buffered - share.bytes;
    if (bytes > share.bytes && bytes > SMALL_BYTES && others > 0 && others + bytes > limits.maxBuffered) {
      const limit = settingName("maxBuffered");
      const message = `This gateway holds ${formatSize(limits.maxBuffered)} of bodies already (${limit}). Try again shortly.`;
      return new Problem(503, message, { retryAfter: 1, limit });
    }
    buffered = others + bytes;
    share.bytes = bytes;
    return undefined;
  }

  function receive(request: IncomingMessage, share: Share): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (Number(request.headers["content-length"]) > limits.maxBody) return reject(bodyTooLarge(limits));
      const chunks: Buffer[] = [];
      const onEnd = (): void => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
      const onData = (chunk: Buffer): void => {
        const bytes = share.bytes + chunk.length;
        const refusal = bytes > limits.maxBody ? bodyTooLarge(limits) : resize(share, bytes);
        if (!refusal) return void chunks.push(chunk);
        // The rest is read and dropped, since many clients see no reply until they have sent it all.
        request.off("data", onData).off("end", onEnd);
        chunks.length = 0;
        reject(refusal);
      };
      request.on("data", onData).on("end", onEnd);
      request.on("error", () => reject(new Problem(400, "The connection ended before the body did.")));
    });
  }

  async function decode(request: IncomingMessage, share: Share, encodings: string): Promise<Buffer> {
    const names = encodings
      .toLowerCase()
      .split(",")
      .map((name) => name.trim())
      .filter((name) => name !== "" && name !== "identity");
    if (names.length > MAX_ENCODINGS || !names.every((name) => DECODERS.has(name))) {
      throw new Problem(415, `Content-Encoding "${encodings}" is not supported. Use gzip, deflate, br, zstd or none.`);
    }
    let body = await receive(request, share);
    for (const name of body.length > 0 ? names.reverse() : []) {
      // Zlib's few threads bound how many bodies are being inflated at once.
      body = await (DECODERS.get(name) as Decoder)(body, { maxOutputLength: limits.maxBody }).catch((error) => {
        if (error.code === "ERR_BUFFER_TOO_LARGE") throw bodyTooLarge(limits);
        throw new Problem(400, `The body is not valid ${name}: ${error.message}.`);
      });
      const refusal = resize(share, body.length);
      if (refusal) throw refusal;
    }
    delete request.headers["content-encoding"];
    request.headers["content-length"] &&= String(body.length);
    return body;
  }

  return {
    read(request, share) {
      const encodings = request.headers["content-encoding"];
      return encodings ? decode(request, share, encodings) : receive(request, share);
    },
    release: (share) => void resize(share, 0),
  };
}
