import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "../../infra/toolchain/find-program.js";
import { tempFolder } from "../../tests/support/folder.ts";

/** How long the replies that are due when time is up may take. */
const LINGER_SECONDS = 30;

export interface Target {
  url: string;
  method?: string;
  /** By default, a JSON content type. */
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** Requests go in turn to the URL with 1, 2 and so on up to this number appended. */
  paths?: number;
  /** Every reply must have this status and hold this text. */
  expect: { status: number; text: string };
}

export interface LoadOptions {
  connections: number;
  seconds: number;
  /** Count 429 and 503 as `refused`; otherwise one fails the run. */
  mayRefuse?: boolean;
}

export interface LoadResult {
  replies: number;
  refused: number;
  seconds: number;
  perSecond: number;
  medianMs: number;
  p99Ms: number;
}

/** A closed loop driven by wrk: each connection sends its next request when it has the last one's reply. */
export async function load(target: Target, { connections, seconds, mayRefuse }: LoadOptions): Promise<LoadResult> {
  const { url, method = "POST", headers = { "content-type": "application/json" }, body = "", expect } = target;
  const { stdout } = await promisify(execFile)(await findProgram("wrk"), [
    ...["-t1", `-c${connections}`, `-d${Math.ceil(seconds) + LINGER_SECONDS}s`, "--timeout", `${LINGER_SECONDS}s`],
    ...Object.entries(headers).flatMap(([name, value]) => ["-H", `${name}: ${value}`]),
    ...["-s", join(import.meta.dirname, "load.lua"), url],
    ...["--", method, join(tempFolder({ body }), "body"), String(seconds), String(expect.status), expect.text],
    String(target.paths ?? 0),
  ]);
  const fields = /^RESULT (.*)$/m.exec(stdout)?.[1]?.split(" ") ?? [];
  const [replies = 0, refused = 0, wrong, broken, elapsed = 0, median = 0, p99 = 0] = fields.map(Number);
  if (replies === 0 || wrong || broken || (refused && !mayRefuse)) {
    throw new Error(
      `${url}: ${replies} right replies, ${wrong} wrong, ${refused} refused, ${broken} broken connections. ` +
        fields.slice(7).join(" "),
    );
  }
  return {
    replies,
    refused,
    seconds: elapsed,
    perSecond: replies / elapsed,
    medianMs: median / 1000,
    p99Ms: p99 / 1000,
  };
}
