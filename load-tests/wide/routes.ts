import type { Client } from "../../tests/support/client.ts";
import { figure, printTable } from "../harness/figures.ts";
import { type LoadResult, load } from "../harness/load.ts";
import { totalOf } from "../harness/stored.ts";
import { orderOf, PROCESSES_IN_ROTATION } from "./project.ts";

interface Row {
  title: string;
  route?: string;
  bytes?: number;
  fees?: number;
  connections?: number;
  paths?: number;
  /** The gateway and the worker are separate processes, so every execution waits in BullMQ. */
  apart?: boolean;
}

export const ROUTE_ROWS: Record<string, Row> = {
  small: { title: "100 B body" },
  medium: { title: "100 KB body", bytes: 1e5 },
  large: { title: "10 MB body, 4 connections", bytes: 1e7, connections: 4 },
  chain5: { title: "5 logic", route: "chain5", fees: 4 },
  chain20: { title: "20 logic", route: "chain20", fees: 19 },
  packages: { title: "zod and lodash", route: "packages" },
  lean: { title: "zod/mini and two lodash modules", route: "lean" },
  rotation: { title: "1,000 data processes in rotation", route: "each", paths: PROCESSES_IN_ROTATION },
  alone: { title: "1 connection", connections: 1 },
  crowd: { title: "1,000 connections", connections: 1000 },
  apart: { title: "gateway and worker apart", apart: true },
};

export interface RouteOptions {
  rows: Row[];
  seconds: number;
  clientFor(apart: boolean): Promise<Client>;
  restateUrl: string | undefined;
}

/** Sync routes beside Restate's handlers, which do the same sums and keep no log, event or history. */
export async function compareRoutes({ rows, seconds, clientFor, restateUrl }: RouteOptions): Promise<void> {
  const results: { title: string; ours: LoadResult; theirs?: LoadResult }[] = [];
  for (const { title, route = "chain1", bytes = 100, fees = 0, connections = 64, paths, apart = false } of rows) {
    const { body, cents } = orderOf(bytes);
    const measure = async (base: string, settle?: () => Promise<unknown>): Promise<LoadResult> => {
      const expect = { status: 200, text: `"cents":${cents + fees}}` };
      const target = { url: `${base}/wide/${route}`, body, paths, expect };
      await load(target, { connections, seconds: paths ? 2 * seconds : seconds });
      await settle?.();
      const result = await load(target, { connections, seconds });
      const endedAt = performance.now();
      await settle?.();
      return { ...result, perSecond: result.replies / (result.seconds + (performance.now() - endedAt) / 1000) };
    };
    const client = await clientFor(apart);
    // Our time runs until history has caught up.
    const ours = await measure(client.gatewayUrl, () => totalOf(client, "/executions?project=wide"));
    results.push({ title, ours, theirs: restateUrl ? await measure(restateUrl) : undefined });
  }
  printTable("Sync routes, by default with a 100 B body, one logic and an aggregator, and 64 connections", results, {
    "": ({ title }) => title,
    "replies/s": ({ ours }) => figure(ours.perSecond),
    "Restate's": ({ theirs }) => figure(theirs?.perSecond),
    ratio: ({ ours, theirs }) => figure(theirs && ours.perSecond / theirs.perSecond, "x"),
    p99: ({ ours }) => figure(ours.p99Ms, " ms"),
    "Restate's p99": ({ theirs }) => figure(theirs?.p99Ms, " ms"),
  });
}
