import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { FastifyReply, FastifyRequest } from "fastify";
import { lookup } from "mrmime";
import type { ServiceContext } from "../../shared/service/service.ts";

const BUILD = fileURLToPath(new URL("../studio/build.js", import.meta.url));
const BUILT = new URL("../studio/dist/site/", import.meta.url);
const PAGES = [
  "/",
  "/projects",
  "/projects/*",
  "/triggers",
  "/executions",
  "/executions/*",
  "/discovery",
  "/settings",
  "/settings/*",
];
/** Enough for the build to find that it has nothing to do. */
const PATIENCE_MS = 2_000;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  // Monaco writes style elements and attributes, and takes no nonce. A style can still load nothing from elsewhere.
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "font-src 'self'",
  "connect-src 'self'",
  "worker-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  vary: "accept-encoding",
};

/** It reloads without naming a URL, so a sign-in link keeps its fragment. */
const WAITING_PAGE = `<!doctype html><html lang="en"><meta name="color-scheme" content="light dark"><title>Logicrail Studio</title>
<body style="font:16px system-ui;display:grid;place-content:center;height:90vh;text-align:center">
<h1>Studio is being built</h1><p>This happens once after its sources change. The page will reload by itself.</p>
<script src="/assets/reload"></script>`;

/** Serves Studio's built files on the control port. In a checkout, the first visit builds them if they are out of date. */
export async function serveStudio({ controlServer, log }: ServiceContext): Promise<void> {
  let building: Promise<"built" | "failed"> | undefined;

  function build(): Promise<"built" | "failed"> {
    building ??= promisify(execFile)(process.execPath, [BUILD]).then(
      () => "built",
      (error: Error) => {
        log.error({ err: error }, "Studio could not be built");
        return "failed";
      },
    );
    return building;
  }

  /** The build keeps only a gzipped copy of each file. */
  async function send({ headers }: FastifyRequest, reply: FastifyReply, path: string, cache: string): Promise<unknown> {
    const packed = await readFile(new URL(`${path}.gz`, BUILT)).catch(() => undefined);
    if (!packed) return reply.callNotFound();
    reply.headers({ ...HEADERS, "cache-control": cache }).type(lookup(path) ?? "application/octet-stream");
    if (!/\bgzip\b/.test(headers["accept-encoding"] ?? "")) return promisify(gunzip)(packed);
    return reply.header("content-encoding", "gzip").send(packed);
  }

  async function sendPage(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const state = await Promise.race([build(), sleep(PATIENCE_MS, "building", { ref: false })]);
    if (state === "built") return send(request, reply, "index.html", "no-cache");
    reply.code(503).headers({ ...HEADERS, "cache-control": "no-store" });
    if (state === "building") return reply.type("text/html").send(WAITING_PAGE);
    building = undefined;
    return "Studio could not be built. The server's log has the cause; `node services/studio/build.js` shows it too.";
  }

  for (const page of PAGES) controlServer.get(page, sendPage);
  controlServer.get("/assets/reload", (_, reply) =>
    reply.type("text/javascript").send("setTimeout(() => location.reload(), 500);"),
  );
  controlServer.get<{ Params: { file: string } }>("/assets/:file(^[\\w-][\\w.-]*$)", (request, reply) =>
    send(request, reply, `assets/${request.params.file}`, "public, max-age=31536000, immutable"),
  );
}
