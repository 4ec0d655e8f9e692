import { isBytes, kindOf, viewOf } from "./bytes.ts";
import { now, parse, type Stored, stringify } from "./task-state.ts";

export function toStored(value: unknown, what: string): Stored {
  if (isBytes(value)) return new Uint8Array(viewOf(value));
  try {
    return stringify(value) ?? "null";
  } catch (error) {
    const cause = error instanceof RangeError && /stack/.test(error.message) ? "it is nested too deeply" : undefined;
    throw new TypeError(`${what} cannot be written as JSON: ${cause ?? (error as Error)?.message}`);
  }
}

export const fromStored = (stored: Stored): unknown => (typeof stored === "string" ? parse(stored) : stored.slice());

function keyOf(key: unknown): string {
  if (typeof key === "string" || typeof key === "number") return String(key);
  throw new TypeError(`A session storage key is a string, not ${kindOf(key)}`);
}

export function putInSession(key: unknown, stored: Stored): void {
  now.task.session ??= new Map();
  now.task.session.set(keyOf(key), stored);
}

async function remove(key: unknown): Promise<void> {
  now.task.session?.delete(keyOf(key));
}

export const SessionStorageAgent = {
  async get(key: unknown): Promise<unknown> {
    const name = keyOf(key);
    return fromStored(now.task.session?.get(name) ?? "null");
  },
  putJson: async (key: unknown, value: unknown) => putInSession(key, toStored(value, "The value")),
  putString: async (key: unknown, value: unknown) => putInSession(key, stringify(String(value))),
  async putByteArray(key: unknown, value: unknown): Promise<void> {
    if (typeof value === "string") putInSession(key, new TextEncoder().encode(value));
    else putInSession(key, new Uint8Array(Array.isArray(value) ? value : viewOf(value)));
  },
  delete: remove,
  remove,
};
