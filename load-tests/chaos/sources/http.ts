import { setTimeout as sleep } from "node:timers/promises";
import { request } from "undici";
import { answerOf } from "../answer.ts";
import type { Answer } from "../ledger.ts";
import { type CreateSources, type Feed, type Source, workProcess, workProject } from "../source.ts";

const PAUSE_AFTER_REFUSAL_MS = 50;

interface Route {
  mode: "sync" | "async";
  callers: number;
  /** Processes by name. The route runs all but `child`. */
  processes: Record<string, object>;
  /** Triggers besides the route. */
  triggers?: Record<string, object>;
  /** What the labels of each process's events start with. */
  prefixes?: string[];
  /** Callers send an Idempotency-Key, try again until they are accepted, and now and then once more. */
  keyed?: boolean;
}

const ROUTES: Record<string, Route> = {
  sync: { mode: "sync", callers: 24, processes: { work: workProcess("quick") } },
  async: { mode: "async", callers: 12, processes: { work: workProcess("quick") } },
  keyed: { mode: "async", callers: 2, processes: { work: workProcess("quick") }, keyed: true },
  slow: { mode: "sync", callers: 16, processes: { work: workProcess("slow") } },
  retried: { mode: "sync", callers: 4, processes: { work: workProcess("flaky") } },
  "two-tasks": {
    mode: "sync",
    callers: 8,
    processes: { first: workProcess("quick", "First"), second: workProcess("slow") },
    prefixes: ["First", ""],
  },
  parent: {
    mode: "sync",
    callers: 4,
    processes: { work: workProcess("parent"), child: workProcess("slow", "Child") },
    prefixes: ["Child", ""],
  },
};

async function post(name: string, item: number, keyed: boolean, { installation, ledger }: Feed): Promise<Answer> {
  const { gatewayUrls } = installation;
  try {
    const { statusCode, headers, body } = await request(`${gatewayUrls[item % gatewayUrls.length]}/chaos/${name}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...(keyed && { "idempotency-key": `item-${item}` }) },
      body: `{"item":${item}}`,
    });
    const text = await body.text();
    const executionId = headers["x-execution-id"] as string | undefined;
    if (statusCode === 429 || statusCode === 503) return { kind: executionId ? "unknown" : "refused" };
    const isRight =
      statusCode === 202 || (statusCode === 200 && text.includes(`{"item":${item},"answer":"${answerOf(item)}"}`));
    if (!isRight) ledger.findings.wrong.push(`item ${item} was answered with ${statusCode} ${text}`);
    return executionId ? { kind: "accepted", executionId } : { kind: "unknown" };
  } catch (error) {
    return { kind: (error as NodeJS.ErrnoException).code === "ECONNREFUSED" ? "refused" : "unknown" };
  }
}

export function sourceOf(
  name: string,
  { mode, callers, processes, triggers, prefixes = [""], keyed = false }: Route,
): Source {
  const run = Object.keys(processes).filter((each) => each !== "child");
  const route = { type: "http", method: "POST", path: `/chaos/${name}`, mode, auth: "public", processes: run };

  async function caller(feed: Feed): Promise<void> {
    while (await feed.next()) {
      const item = feed.ledger.open();
      for (let needed = keyed && item % 10 === 0 ? 2 : 1; needed > 0; ) {
        const answer = await post(name, item, keyed, feed);
        feed.ledger.record(item, answer);
        if (answer.kind !== "accepted") await sleep(PAUSE_AFTER_REFUSAL_MS);
        if (answer.kind === "accepted" || !keyed) needed--;
      }
    }
  }
  return {
    files: workProject({ project: name, processes, triggers: { route, ...triggers } }),
    labels: prefixes.flatMap((prefix) => [`${prefix}Begun`, `${prefix}Done`]),
    isRemembered: keyed || "child" in processes,
    feed: async (feed) => void (await Promise.all(Array.from({ length: callers }, () => caller(feed)))),
  };
}

export const createSources: CreateSources = async () =>
  Object.fromEntries(Object.entries(ROUTES).map(([name, route]) => [name, sourceOf(name, route)]));
