// BullMQ's own scripts, made callable from ours, so that a job is added or completed in the very write that changes its
// executions, and only if that change is allowed. A MULTI can do neither half on a condition, and costs more.

import { createRequire } from "node:module";
import type { IRedisTransaction, JobJson, MinimalJob } from "bullmq";
import type { RedisArgument } from "../redis/store.ts";
import type { Line } from "./lines.ts";

type Scripts = typeof import("bullmq/dist/esm/scripts/index.js");
const { addStandardJob, addDelayedJob, moveToFinished }: Scripts = createRequire(import.meta.url)(
  "bullmq/dist/cjs/scripts",
);

/** Lua that defines `bull`: for each script, its number of keys and a function of its KEYS and ARGV. */
export const BULL_SCRIPTS = `local bull = {${[addStandardJob, addDelayedJob, moveToFinished].map(
  ({ name, keys, content }) => `${name} = { keys = ${keys}, run = function(KEYS, ARGV)\n${content}\nend }`,
)}}`;

/** A call of one of them, whose keys and arguments are the next `count` of our script's. */
export interface BullCall {
  script: string;
  count: number;
}

function record(command: string, given: unknown[], args: RedisArgument[]): BullCall {
  for (const each of given) args.push((each ?? "") as RedisArgument);
  return { script: command.split(":")[0] as string, count: given.length };
}

export function addingCall({ jobs }: Line, id: string, data: string, delayMs: number, args: RedisArgument[]): BullCall {
  let call: BullCall | undefined;
  const runCommand = (command: string, given: unknown[]): void => {
    call = record(command, given, args);
  };
  const [name, opts] = delayMs > 0 ? ["delayed", { delay: Math.ceil(delayMs) }] : ["batch", {}];
  const job = { name, data, opts, timestamp: Date.now() } as JobJson;
  void jobs.addJobToTransaction({ runCommand } as unknown as IRedisTransaction, job, id);
  return call as BullCall;
}

export function completingCall({ jobs }: Line, id: string, token: string, args: RedisArgument[]): BullCall {
  return record(moveToFinished.name, jobs.moveToCompletedArgs({ id, opts: {} } as MinimalJob, null, true, token), args);
}
