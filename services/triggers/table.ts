import type { SourceTrigger } from "../../shared/triggers/state.ts";
import type { Driver } from "./watch.ts";

/** By their `type` in the project file. Each is loaded when a project first uses it. */
export const DRIVERS: { [Type in SourceTrigger["type"]]: () => Promise<Driver<Type>> } = {
  kafka: () => import("./kafka/run.ts"),
  schedule: () => import("./schedule/run.ts"),
  file: () => import("./file/run.ts"),
};
