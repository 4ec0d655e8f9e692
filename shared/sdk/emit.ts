import { AUTOMATIC_EVENT_TYPE } from "../model/event.ts";
import { byteLength, kindOf } from "./bytes.ts";
import { MAX_EVENT_NAME_LENGTH, RECORD_OVERHEAD_BYTES } from "./rules.ts";
import { flush, now, refuseAggregator, stringify } from "./task-state.ts";
import { RECORD } from "./wall.ts";

function textOf(value: unknown, field: string, index: number): string {
  if (typeof value === "string") return value;
  if (Number.isFinite(value) || typeof value === "bigint") return String(value);
  const hint = field === "meta" && typeof value === "object" ? "; use JSON.stringify" : "";
  const got = typeof value === "number" ? value : kindOf(value);
  throw new TypeError(`Event ${index}: ${field} must be a string or a number, not ${got}${hint}`);
}

function nameOf(value: unknown, field: string, index: number): string {
  const text = textOf(value, field, index);
  if (text && text.length <= MAX_EVENT_NAME_LENGTH) return text;
  throw new TypeError(
    `Event ${index}: ${field} must have 1 to ${MAX_EVENT_NAME_LENGTH} characters, not ${text.length}`,
  );
}

export async function emit(events: Record<string, unknown>[]): Promise<void> {
  refuseAggregator();
  if (!Array.isArray(events)) throw new TypeError(`emit takes an array of events, not ${kindOf(events)}`);
  const { task, settings } = now;
  const { limits, limitNames, process } = settings;
  const count = events.length;
  if (task.eventCount + count > limits.maxEvents)
    throw new RangeError(`A task may emit ${limitNames.maxEvents} events`);

  let list = "";
  let bytes = 0;
  for (let index = 0; index < count; index++) {
    const event = events[index];
    if (typeof event !== "object" || !event) throw new TypeError(`Event ${index} is ${kindOf(event)}, not an object`);
    const label = nameOf(event.labelName, "labelName", index);
    const source = nameOf(event.sourceDID ?? event.sourceDigitalIdentity, "sourceDID", index);
    const target = nameOf(event.targetDID ?? event.targetDigitalIdentity, "targetDID", index);
    const meta = textOf(event.meta ?? "", "meta", index);
    const type = nameOf((event.type ?? "") === "" ? "default" : event.type, "type", index);
    if (type === AUTOMATIC_EVENT_TYPE) throw new TypeError(`Event ${index}: the type "${type}" is the platform's own`);
    if (meta.length * 3 > limits.maxEventMeta && byteLength(meta) > limits.maxEventMeta) {
      throw new RangeError(
        `Event ${index}: meta has ${byteLength(meta)} bytes, and may have ${limitNames.maxEventMeta}`,
      );
    }
    bytes += label.length + source.length + target.length + meta.length + type.length + RECORD_OVERHEAD_BYTES;
    if (task.eventBytes + bytes > process.memoryBytes) {
      throw new RangeError("A task's events may together be as large as its data process's `memory`");
    }
    const names = `${stringify(label)},${stringify(source)},${stringify(target)}`;
    list += `${index ? "," : ""}[${names},${stringify(meta)},${stringify(type)}]`;
  }
  if (count === 0) return;
  task.eventCount += count;
  task.eventBytes += bytes;
  task.records += `,[${RECORD.events},${Date.now()},[${list}]]`;
  flush(task);
}
