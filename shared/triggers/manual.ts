import { parseExactJson } from "../api/json.ts";
import { createPayload, createPostPayload, type Payload, type PayloadFields } from "../model/payload.ts";
import { Problem } from "../model/problem.ts";
import type { Release, Trigger, TriggerOf } from "../model/release.ts";
import { groupOf } from "./state.ts";

export interface ManualInput {
  at?: number;
  data: Uint8Array;
  contentType: string;
}

const EXAMPLES = {
  event: '{"sourceDigitalIdentity": "a", "targetDigitalIdentity": "b", "meta": ""}',
  failure: '{"process": "apply", "error": {"name": "Error", "message": "test"}}',
  file: '{"path": "in/report.csv"}',
  schedule: '{"tags": ["a"]}',
};

/** `data` is the schedule's `payload`, unless a manual run gives another. */
export const tickPayload = (tick: number, data: unknown): Payload =>
  createPayload("event", { scheduledAt: new Date(tick).toISOString(), data: data ?? null });

/** The brokers are as the project file states them, so that a secret among them stays one. */
export function subscriberOf({ project, agents }: Release, trigger: TriggerOf<"kafka">) {
  const agent = agents.find(({ name }) => name === trigger.agent);
  return {
    brokers: agent?.type === "kafka" ? agent.brokers : [],
    groupId: groupOf(project, trigger),
    topic: trigger.topic,
  };
}

function readObject({ type, name }: TriggerOf<keyof typeof EXAMPLES>, data: Uint8Array): Record<string, unknown> {
  let value: Record<string, unknown> | undefined;
  try {
    value = parseExactJson(new TextDecoder().decode(data));
  } catch {
    // The refusal below shows what would be accepted.
  }
  if (value && typeof value === "object" && (type !== "file" || typeof value.path === "string")) return value;
  throw new Problem(400, `The payload for the ${type} trigger "${name}" must be JSON such as ${EXAMPLES[type]}`);
}

/** The payload with which that trigger would start an execution. */
export function manualPayload(release: Release, trigger: Trigger, input: ManualInput): Payload {
  const { at = Date.now(), data, contentType } = input;
  const time = new Date(at).toISOString();
  switch (trigger.type) {
    case "schedule":
      return tickPayload(at, data.length > 0 ? readObject(trigger, data) : trigger.payload);
    case "http": {
      const fields: PayloadFields["http"] = JSON.parse(createPostPayload(data, contentType).fields);
      return createPayload("http", { ...fields, method: trigger.method, path: trigger.path }, data);
    }
    case "kafka": {
      const kafka = { ...subscriberOf(release, trigger), partition: -1, offset: -1 };
      return createPayload("messageQueue", { kafka, key: null, headers: {} }, data);
    }
    case "file":
      return createPayload("file", { path: "", size: 0, modifiedAt: time, version: "", ...readObject(trigger, data) });
    case "event":
      return createPayload("event", {
        label: { id: "", name: trigger.label ?? "" },
        timestamp: time,
        ...readObject(trigger, data),
      });
    case "failure":
      return createPayload("event", readObject(trigger, data));
  }
}
