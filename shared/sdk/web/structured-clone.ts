import { deserialize, serialize } from "@ungap/structured-clone";

export const create = (): object => ({ structuredClone: (value: unknown) => deserialize(serialize(value)) });
