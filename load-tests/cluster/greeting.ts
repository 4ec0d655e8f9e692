import { join } from "node:path";
import { ROOT } from "../../tests/support/cli.ts";
import type { Target } from "../harness/load.ts";

/** A logic and an aggregator, which log a line, emit an event and return a greeting. */
export const GREETING = join(ROOT, "examples", "hello");

export function greetingAt(gatewayUrl: string, mode: "sync" | "async"): Target {
  const [path, expect] =
    mode === "sync"
      ? ["greeting", { status: 200, text: "Hello, Ada!" }]
      : ["greeting-async", { status: 202, text: "executionId" }];
  return { url: `${gatewayUrl}/helloworld/${path}`, body: '{"name":"Ada"}', expect };
}
