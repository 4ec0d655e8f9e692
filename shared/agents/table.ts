import type { AgentConfig } from "../model/agents.ts";
import type { BuiltInAgent, ConfiguredAgent } from "./host-half.ts";

// Each agent's host half, loaded at its first use.

/** By their `type` in the project file. */
export const CONFIGURED_AGENTS: { [Type in AgentConfig["type"]]: () => Promise<ConfiguredAgent<Type>> } = {
  http: () => import("./http/host.ts"),
  database: () => import("./database/host.ts"),
  files: () => import("./files/host.ts"),
  mail: () => import("./mail/host.ts"),
  kafka: () => import("./kafka/host.ts"),
};

export const BUILT_IN_AGENTS = new Map<string, () => Promise<BuiltInAgent>>([
  ["localStorage", () => import("./local-storage/host.ts")],
  ["eventSearch", () => import("./event-search/host.ts")],
]);
