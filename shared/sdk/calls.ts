import type { Bridge, Reply } from "./bridge.ts";
import { currentLogic, errorOf, now, parse, refuseAggregator, stringify } from "./task-state.ts";
import { RECORD } from "./wall.ts";

function jsonOf(args: unknown): string {
  try {
    return stringify(args) ?? "null";
  } catch {
    // A replacer makes every value slow, so it is used only once a BigInt has been met.
    return stringify(args, (_key, value) => (typeof value === "bigint" ? String(value) : value));
  }
}

/** Calls leave with the task's next report. Until then they count against its memory, so a loop cannot flood the host. */
async function call<Value>(agent: string, method: string, args: unknown, bytes?: Uint8Array): Promise<Reply<Value>> {
  refuseAggregator();
  const { task } = now;
  const id = ++task.lastId;
  const json = jsonOf(args);
  if (bytes) {
    task.callBytes ??= [];
    task.callBytes.push(new Uint8Array(bytes));
  }
  task.callRecords += `,[${RECORD.call},${id},${stringify(agent)},${stringify(method)},${stringify(json)},${!!bytes}]`;
  const [ok, answer, answerBytes] = await new Promise<[boolean, string, Uint8Array?]>((resolve) => {
    task.calls ??= new Map();
    task.calls.set(id, resolve);
  });
  const value = parse(answer);
  if (ok) return { value, bytes: answerBytes };
  throw errorOf(value);
}

export const bridge: Bridge = {
  call,
  references() {
    refuseAggregator();
    return Object.keys(currentLogic().agents);
  },
  nextId: () => ++now.task.lastId,
};
