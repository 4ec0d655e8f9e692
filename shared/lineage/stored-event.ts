import { hash } from "node:crypto";
import { z } from "zod";
import type { EmittedEvent, EventOrigin } from "../model/event.ts";
import type { Identity } from "../model/release.ts";

const identityContext = z.object({ name: z.string(), permanentIdentity: z.string(), revision: z.int() });

/** An event as logic's searches, event triggers and the control API give it. */
export const storedEvent = z.object({
  label: z.object({ id: z.string(), name: z.string() }),
  sourceDigitalIdentity: z.string(),
  targetDigitalIdentity: z.string(),
  meta: z.string(),
  type: z.string(),
  sequence: z.int(),
  timestamp: z.iso.datetime(),
  executionId: z.string(),
  taskId: z.string(),
  dataProcessIdentityContext: identityContext,
  logicIdentityContext: identityContext,
});
export type StoredEvent = z.infer<typeof storedEvent>;

/** A UUIDv8 made from the label's name. History computes the same in SQL, as `label_id`. */
function labelIdOf(label: string): string {
  const hex = hash("md5", label);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20)}`;
}

const contextOf = ({ id, name, revision }: Identity): z.infer<typeof identityContext> => ({
  name,
  permanentIdentity: id,
  revision,
});

export function toStoredEvent(origin: Omit<EventOrigin, "project">, event: EmittedEvent): StoredEvent {
  return {
    label: { id: labelIdOf(event.label), name: event.label },
    sourceDigitalIdentity: event.source,
    targetDigitalIdentity: event.target,
    meta: event.meta,
    type: event.type,
    sequence: event.sequence,
    timestamp: new Date(event.timestamp).toISOString(),
    executionId: origin.executionId,
    taskId: origin.taskId,
    dataProcessIdentityContext: contextOf(origin.process),
    logicIdentityContext: contextOf(event.logic),
  };
}
