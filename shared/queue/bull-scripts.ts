// BullMQ's own scripts, made callable from ours, so that a job is added, taken or completed in the very write that changes its
// executions, and only if that change is allowed. A MULTI can do neither half on a condition, and costs more.

import { createRequire } from "node:module";
import type { IRedisTransaction, JobJson, MinimalJob } from "bullmq";
import { pack } from "msgpackr";
import type { RedisArgument } from "../redis/store.ts";
import type { NewJob } from "./ledger.ts";
import type { Line } from "./lines.ts";

type Scripts = typeof import("bullmq/dist/esm/scripts/index.js");
const { addStandardJob, addDelayedJob, moveToActive, moveToFinished }: Scripts = createRequire(import.meta.url)(
  "bullmq/dist/cjs/scripts",
);

/** Lua that defines `bull`: for each script, its number of keys and a function of its KEYS and ARGV. */
export const BULL_SCRIPTS = `local bull = {${[addStandardJob, addDelayedJob, moveToActive, moveToFinished].map(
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

export function addingCall({ line, id, delayMs, hasBegun }: NewJob, data: string, args: RedisArgument[]): BullCall {
  let call: BullCall | undefined;
  const runCommand = (command: string, given: unknown[]): void => {
    call = record(command, given, args);
  };
  const [name, opts] = delayMs > 0 ? ["delayed", { delay: Math.ceil(delayMs) }] : ["batch", { lifo: hasBegun }];
  const job = { name, data, opts, timestamp: Date.now() } as JobJson;
  void line.jobs.addJobToTransaction({ runCommand } as unknown as IRedisTransaction, job, id);
  return call as BullCall;
}

const TAKING_KEYS = "wait active prioritized events stalled limiter delayed paused meta pc marker".split(" ");

export function takingCall(
  { jobs: { keys } }: Line,
  token: string,
  lockDuration: number,
  args: RedisArgument[],
): BullCall {
  const given = [...TAKING_KEYS.map((name) => keys[name]), keys[""], Date.now(), pack({ token, lockDuration })];
  return record(moveToActive.name, given, args);
}

export function completingCall({ jobs }: Line, id: string, token: string, args: RedisArgument[]): BullCall {
  return record(moveToFinished.name, jobs.moveToCompletedArgs({ id, opts: {} } as MinimalJob, null, true, token), args);
}
