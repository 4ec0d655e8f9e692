import { installGlobals } from "./globals.ts";
import { advance, callNext, fail } from "./railway.ts";
import { flush, host, now, type Program, parse, stringify, Task } from "./task-state.ts";
import { DONE, OP, RECORD, type Report, ROUND_MS, SKIPPED } from "./wall.ts";

// The entry point of the code inside an isolate. Only the process that holds the isolate can call these exports.

const tasks = new Map<number, Task>();
const programs = new Map<number, Program>();
const { assign } = Object;
const resolved = Promise.resolve();
const EMPTY = /(?:)/;
const { then } = Promise.prototype;
let roundEndsAt = 0;
let pending: ((task: Task) => unknown) | undefined;

export function prepare(shared: boolean, callHost: typeof now.callHost, send: typeof now.send): void {
  now.callHost = callHost;
  now.send = send;
  installGlobals(shared);
}

/** Adds a data process under its key, and serves it. */
export function configure(key: number, json: string, ...factories: Program["factories"]): typeof enter {
  const settings: Program["settings"] = parse(json);
  const { logic, aggregator } = settings.process;
  programs.set(key, { settings, chain: aggregator ? [...logic, aggregator] : logic, factories });
  assign(now, programs.get(key));
  return enter;
}

function runPending(): void {
  const work = pending;
  pending = undefined;
  try {
    if (work) flush(now.task);
    work?.(now.task);
  } catch (thrown) {
    fail(now.task, thrown);
  }
}

/**
 * Logic runs only in microtasks. When V8 stops a microtask it empties the queue, so code that was stopped at its deadline
 * leaves nothing behind to run in another task's call.
 */
function schedule(work: typeof pending): undefined {
  // RegExp.$1 and its like must not show another task's last match.
  EMPTY.test("");
  pending = work;
  then.call(resolved, runPending);
}

function finalReport(task: Task): string {
  tasks.delete(task.id);
  const { result, statusCode, headers } = task;
  if (result === undefined) return `${DONE}\n${task.records}`;
  const binary = typeof result !== "string";
  const record = `,[${RECORD.result},${binary},${statusCode},${headers.length ? stringify(headers) : "[]"}]`;
  return `${DONE}\n${task.records}${record}\n${binary ? `"${host("toBase64", result)}"` : result}`;
}

function interimReport(task: Task): Report {
  const text = `${task.timers.at(-1)?.at ?? ""}\n${task.records}${task.callRecords}`;
  const bytes = task.callBytes;
  task.records = task.callRecords = "";
  task.callBytes = undefined;
  task.streams = true;
  return bytes ? [text, ...bytes] : text;
}

function resume(task: Task, op: number, a: never, b: never, c: never): Report | undefined {
  const time = Date.now();
  roundEndsAt ||= time + ROUND_MS;
  if (time > roundEndsAt) return SKIPPED;
  switch (op) {
    case OP.next:
      return schedule(callNext);
    case OP.wake:
      return schedule(() => (task.timers.at(-1)?.at ?? Number.NaN) <= time && task.timers.pop()?.fire());
    case OP.fail:
      return schedule(() => fail(task, b === undefined ? a : Object.assign(new Error(a), { name: b, stack: c })));
    default: {
      const answer = task.calls?.get(a);
      task.calls?.delete(a);
      return schedule(() => answer?.([op === OP.answer, b, c]));
    }
  }
}

function enter(op: number, id: number, time: number, a: never, b: never, c: never): Report | undefined {
  pending = undefined;
  if (op === OP.serve) return void assign(now, programs.get(id));
  if (op === OP.start || op === OP.startQuietly) {
    now.task = new Task(id, a, b, c, op === OP.start);
    now.task.logicStartedAt = time;
    tasks.set(id, now.task);
    return schedule(callNext);
  }
  const isBetweenRounds = op === OP.report || op === OP.proceed || op === OP.drop;
  if (isBetweenRounds) roundEndsAt = 0;
  const task = tasks.get(id);
  if (!task) return "";
  now.task = task;
  if (!isBetweenRounds) return resume(task, op, a, b, c);
  if (op === OP.drop) {
    tasks.delete(id);
    return task.records;
  }
  const next = advance(task, time);
  if (next === "call") return op === OP.proceed ? schedule(callNext) : undefined;
  return next === "end" ? finalReport(task) : interimReport(task);
}
