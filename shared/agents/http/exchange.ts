import { pipeline, Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip, createZstdDecompress } from "node:zlib";
import type { Dispatcher } from "undici";
import { type Content, READ_AHEAD_BYTES } from "../bytes.ts";

export interface HttpRequest {
  url: URL;
  method: string;
  /** Names are lower case. */
  headers: Record<string, string>;
  body?: Content;
}

export interface HttpResponse {
  status: number;
  statusText: string;
  headers: Record<string, string | string[] | undefined>;
  /** Bytes if all of it came with the headers, which spares a small reply the cost of a stream. */
  body: Uint8Array | Readable;
}

/** Sends one request, and follows no redirect. */
export function exchange(dispatcher: Dispatcher, request: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const early: Buffer[] = [];
    let controller: Dispatcher.DispatchController | undefined;
    let stream: Readable | undefined;
    let hasEnded = false;
    let failure: Error | undefined;

    function abort(): void {
      controller?.abort(signal.reason);
      reject(signal.reason);
    }
    function openStream(): Readable {
      stream = new Readable({
        highWaterMark: READ_AHEAD_BYTES,
        read: () => controller?.resume(),
        destroy(error, done) {
          if (!hasEnded) controller?.abort(error ?? new Error("The body was left unread"));
          done(error);
        },
      }).on("error", () => {});
      for (const chunk of early) stream.push(chunk);
      return stream;
    }

    signal.addEventListener("abort", abort);
    const { url, method, headers } = request;
    const body = request.body as Uint8Array | Readable | undefined;
    dispatcher.dispatch(
      { origin: url.origin, path: url.pathname + url.search, method, headers, body },
      {
        onRequestStart(given) {
          controller = given;
          if (signal.aborted) abort();
        },
        onResponseStart(_controller, status, headers, statusText = "") {
          if (status < 200) return;
          // By then the parser has been through all that has arrived.
          queueMicrotask(() => {
            if (failure) return;
            const whole = hasEnded && (early.length === 1 ? early[0] : Buffer.concat(early));
            resolve({ status, statusText, headers, body: whole || openStream() });
          });
        },
        onResponseData(given, chunk) {
          if (!stream) early.push(chunk);
          else if (!stream.push(chunk)) given.pause();
        },
        onResponseEnd() {
          hasEnded = true;
          signal.removeEventListener("abort", abort);
          stream?.push(null);
        },
        onResponseError(_controller, error) {
          failure = error;
          signal.removeEventListener("abort", abort);
          stream?.destroy(error);
          reject(error);
        },
      },
    );
  });
}

export function discard({ body }: HttpResponse): void {
  if (body instanceof Readable) body.destroy();
}

export const ACCEPTED_ENCODINGS = "gzip, br";

const DECODERS = new Map<string, (options: { chunkSize: number }) => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
  ["zstd", createZstdDecompress],
]);

export const asStream = (body: Uint8Array | Readable): Readable =>
  body instanceof Readable ? body : Readable.from([body]);

/** The body with its `Content-Encoding` undone, as `fetch` gives it. Only then can a secret in it be seen. */
export function decodedBody({ headers, body }: HttpResponse): Uint8Array | Readable {
  const encoding = headers["content-encoding"];
  if (!encoding || (body instanceof Uint8Array && body.length === 0)) return body;
  const decoders = String(encoding)
    .toLowerCase()
    .split(",", 4)
    .reverse()
    .flatMap((name) => DECODERS.get(name.trim())?.({ chunkSize: 2 ** 16 }) ?? []);
  return decoders.length > 0 ? (pipeline([asStream(body), ...decoders], () => {}) as Transform) : body;
}
