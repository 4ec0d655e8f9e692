import { Readable } from "node:stream";
import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  type ListObjectsV2Output,
  PutObjectCommand,
  S3Client,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { failure } from "../error.ts";
import type { AgentContext } from "../host-half.ts";
import { createDispatcher } from "../http/dispatcher.ts";
import { asStream, exchange } from "../http/exchange.ts";
import type { ResolvedAgent } from "../resolve.ts";
import type { ServerUrl } from "../server-url.ts";
import type { TlsOptions } from "../tls.ts";
import type { FileEntry, FileStore } from "./store.ts";

/** An object has at most 10,000 parts, so one that is streamed can have 78 GB. */
const PART_BYTES = 8 * 2 ** 20;
/** For the requests of a multipart upload, which the SDK sends without the caller's signal. */
const PART_TIMEOUT_MS = 300_000;

interface SdkRequest {
  protocol: string;
  hostname: string;
  port?: number;
  method: string;
  path: string;
  query: Record<string, string | null>;
  headers: Record<string, string>;
  body?: Uint8Array | string;
}

function explained(error: unknown): never {
  if (!(error instanceof S3ServiceException)) throw error;
  const { httpStatusCode } = error.$metadata;
  throw failure(error.name, `${error.message} (HTTP ${httpStatusCode})`);
}

function entriesOf(
  { Contents = [], CommonPrefixes = [], EncodingType }: ListObjectsV2Output,
  prefix: string,
): FileEntry[] {
  const nameOf = (key = ""): string =>
    (EncodingType ? decodeURIComponent(key.replaceAll("+", " ")) : key).slice(prefix.length);
  return [
    ...CommonPrefixes.map(
      ({ Prefix }): FileEntry => ({
        name: nameOf(Prefix).slice(0, -1),
        type: "directory",
        size: 0,
        modifiedAt: 0,
        version: "",
      }),
    ),
    ...Contents.map(
      ({ Key, Size = 0, LastModified, ETag = "" }): FileEntry => ({
        name: nameOf(Key),
        type: "file",
        size: Size,
        modifiedAt: LastModified?.getTime() ?? 0,
        version: ETag.replaceAll('"', ""),
      }),
    ),
  ].filter(({ name }) => name !== "");
}

export function openS3Store(
  server: ServerUrl,
  config: ResolvedAgent<"files">["config"],
  tls: TlsOptions,
  context: AgentContext,
): FileStore {
  const dispatcher = createDispatcher(tls, context);
  const { username: accessKeyId = "", password: secretAccessKey = "", host: Bucket } = server;

  /** The SDK's requests take the HTTP agent's way, with its address rule, proxy and certificates. */
  async function handle(
    { protocol, hostname, port, method, path, query, headers, body }: SdkRequest,
    options?: { abortSignal?: AbortSignal },
  ): Promise<object> {
    const search = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(value ?? "")}`);
    const url = new URL(`${protocol}//${hostname}:${port ?? ""}${path}?${search.join("&")}`);
    const request = { url, method, headers, body: typeof body === "string" ? Buffer.from(body) : body };
    const response = await exchange(dispatcher, request, options?.abortSignal ?? AbortSignal.timeout(PART_TIMEOUT_MS));
    return { response: { statusCode: response.status, headers: response.headers, body: asStream(response.body) } };
  }

  // Whatever is left out here, the SDK would take from the operator's environment, files or instance metadata.
  const client = new S3Client({
    region: config.region ?? "us-east-1",
    endpoint: config.endpoint,
    forcePathStyle: config.endpoint !== undefined,
    followRegionRedirects: true,
    credentials: { accessKeyId, secretAccessKey, sessionToken: config.sessionToken },
    ...(!accessKeyId && { signer: { sign: async (request) => request } }),
    ignoreConfiguredEndpointUrls: true,
    defaultsMode: "standard",
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
    // Many servers that speak S3 know none of the newer checksums.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    expectContinueHeader: false,
    requestHandler: { handle } as never,
  });
  const keyOf = (path: string): string => [...server.path.split("/"), path].filter(Boolean).join("/");

  async function put(Key: string, Body: Uint8Array, abortSignal: AbortSignal): Promise<void> {
    await client.send(new PutObjectCommand({ Bucket, Key, Body }), { abortSignal }).catch(explained);
  }

  return {
    needsFolders: false,
    async *read(path, abortSignal) {
      const { Body } = await client
        .send(new GetObjectCommand({ Bucket, Key: keyOf(path) }), { abortSignal })
        .catch(explained);
      yield* Body as Readable;
    },
    async write(path, content, signal) {
      if (content instanceof Uint8Array) return put(keyOf(path), content, signal);
      const params = { Bucket, Key: keyOf(path), Body: Readable.from(content) };
      const upload = new Upload({ client, params, partSize: PART_BYTES, queueSize: 3 });
      signal.addEventListener("abort", () => upload.abort());
      await upload.done().catch(explained);
    },
    async remove(path, abortSignal) {
      await client.send(new DeleteObjectCommand({ Bucket, Key: keyOf(path) }), { abortSignal }).catch(explained);
    },
    async makeFolders(path, signal) {
      if (path) await put(`${keyOf(path)}/`, new Uint8Array(0), signal);
    },
    async *list(path, abortSignal) {
      const Prefix = keyOf(path) && `${keyOf(path)}/`;
      let ContinuationToken: string | undefined;
      do {
        const command = new ListObjectsV2Command({
          Bucket,
          Prefix,
          Delimiter: "/",
          EncodingType: "url",
          ContinuationToken,
        });
        const page = await client.send(command, { abortSignal }).catch(explained);
        yield entriesOf(page, Prefix);
        ContinuationToken = page.NextContinuationToken;
      } while (ContinuationToken);
    },
    close: () => dispatcher.destroy(),
  };
}
