import { randomUUID } from "node:crypto";

export const MAX_SHARDS = 256;

const EXECUTION_ID = /^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;

const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, "0");

/** A UUIDv7 whose first 8 bits after the version are its shard. The 66 bits after those are securely random. */
export function createExecutionId(createdAt: number, shard: number): string {
  return `${firstIdAt(createdAt)}-7${hex(shard, 2)}${randomUUID().slice(17)}`;
}

/** Text that sorts after every id made before that time, and before all others. */
export function firstIdAt(time: number): string {
  const digits = hex(Math.max(time, 0), 12);
  return `${digits.slice(0, 8)}-${digits.slice(8)}`;
}

export function isExecutionId(text: string): boolean {
  return EXECUTION_ID.test(text);
}

export function shardOf(executionId: string): number {
  return Number.parseInt(executionId.slice(15, 17), 16);
}

/** The time at which an execution was created, from its id or that of one of its tasks. */
export function createdAtOf(id: string): number {
  return Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16);
}

/** A UUIDv8: the execution's id with the task's position in place of the shard, so a re-run has the same id. */
export function taskIdOf(executionId: string, position: number): string {
  return `${executionId.slice(0, 14)}8${hex(position, 3)}${executionId.slice(18)}`;
}
