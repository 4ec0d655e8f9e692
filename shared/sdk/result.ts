import { byteLength } from "./bytes.ts";
import { describe } from "./logging.ts";
import { headersFault, isStatusCode } from "./rules.ts";
import { toStored } from "./session-storage.ts";
import { inAggregator, now, type Stored, type Task } from "./task-state.ts";

export function setResult(result: Stored): void {
  const { limits, limitNames } = now.settings;
  const mayBeOver = typeof result === "string" && result.length * 3 > limits.maxResult;
  const bytes = mayBeOver ? byteLength(result) : result.length;
  if (bytes > limits.maxResult) {
    throw new RangeError(`The result has ${bytes} bytes, and a result may have ${limitNames.maxResult}`);
  }
  now.task.result = result;
}

function aggregatorTask(): Task {
  if (inAggregator()) return now.task;
  throw new TypeError("Only the aggregator may use ResultAgent; pass the value on in session storage");
}

export const ResultAgent = {
  finalize(value: unknown): object {
    aggregatorTask();
    if (value instanceof Promise) throw new TypeError("The result is a promise; await it first");
    setResult(toStored(value, "The result"));
    return ResultAgent;
  },
  httpStatusCode(code: number): object {
    const task = aggregatorTask();
    if (!isStatusCode(code))
      throw new RangeError(`A status code is a whole number from 200 to 599, not ${describe(code)}`);
    task.statusCode = code;
    return ResultAgent;
  },
  httpHeader(name: unknown, value: unknown): object {
    const task = aggregatorTask();
    const header: [string, string] = [String(name).toLowerCase(), String(value)];
    if (value === undefined || value === null) throw new TypeError(`The header ${header[0]} has no value`);
    const headers = [...task.headers.filter(([each]) => each !== header[0]), header];
    const fault = headersFault(headers);
    if (fault) throw new TypeError(fault);
    task.headers = headers;
    return ResultAgent;
  },
};
