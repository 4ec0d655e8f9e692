import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Child, startChild } from "../../tests/support/child.ts";
import { tempFolder } from "../../tests/support/folder.ts";
import { startHistory } from "../../tests/support/history.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { figure, megabytes, printTable } from "../harness/figures.ts";

const FEED = fileURLToPath(new URL("feed.ts", import.meta.url));

export const startFeed = (redisUrl: string, rate: number, bodyBytes = 100): Promise<Child> =>
  startChild(process.execPath, [FEED, redisUrl, String(rate), String(bodyBytes)], { ready: /feeding/ });

/** History runs in this process, so that the process's CPU time is that of decoding, inserting and merging. */
export async function measureIngest(seconds: number, rate: number, bodyBytes: number): Promise<void> {
  const { url } = await startValkey({ appendonly: "no" });
  const service = await startHistory({ LOGICRAIL_REDIS_URL: url, LOGICRAIL_CLICKHOUSE_URL: `chdb:${tempFolder()}` });
  const stored = async (): Promise<number> => (await service.history.executions({}, { limit: 1 })).total;
  const idleBytes = process.memoryUsage.rss();
  const feed = await startFeed(url, rate, bodyBytes);
  await sleep(2000);

  const before = { stored: await stored(), process: process.cpuUsage(), thread: process.threadCpuUsage() };
  const delay = monitorEventLoopDelay({ resolution: 5 });
  delay.enable();
  await sleep(seconds * 1000);
  await feed.stop();
  const total = await stored();
  const microseconds = ({ user, system }: NodeJS.CpuUsage): number => (user + system) / (total - before.stored);
  const all = microseconds(process.cpuUsage(before.process));
  const thread = microseconds(process.threadCpuUsage(before.thread));

  const events = (await service.history.events({ conditions: [] }, { limit: 1 })).total;
  if (events !== total) throw new Error(`History has ${total} executions, but ${events} events`);
  printTable(`Ingest of ${bodyBytes}-byte bodies for ${seconds} s`, [0], {
    "executions/s": () => figure((total - before.stored) / seconds),
    "CPU each": () => figure(all, " µs"),
    "on the event loop": () => figure(thread, " µs"),
    "loop delay p99": () => figure(delay.percentile(99) / 1e6, " ms"),
    "idle memory": () => megabytes(idleBytes),
    "peak memory": () => megabytes(process.resourceUsage().maxRSS * 1024),
  });
  await service.stop();
}
