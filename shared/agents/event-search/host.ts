import type { BuiltInAgent } from "../host-half.ts";

export const start: BuiltInAgent["start"] = () => ({});
