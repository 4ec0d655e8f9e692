import { createPayload, createPostPayload, type Payload } from "../model/payload.ts";
import type { Release, Trigger } from "../model/release.ts";

export interface ManualInput {
  at?: number;
  data: Uint8Array;
  contentType: string;
}

/** The payload with which that trigger would start an execution. */
export function manualPayload(_release: Release, trigger: Trigger, { at, data, contentType }: ManualInput): Payload {
  if (trigger.type !== "schedule") return createPostPayload(data, contentType);
  return createPayload("event", { scheduledAt: new Date(at ?? Date.now()).toISOString(), data: trigger.payload });
}
