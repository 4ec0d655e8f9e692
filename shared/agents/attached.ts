import type { TaskScope } from "./agents.ts";
import { failure } from "./error.ts";

/** The name of the agent of that type which the logic at that position has under `ref`. The isolate is not trusted. */
export function attachedAgent({ release, process }: TaskScope, position: number, type: string, ref: unknown): string {
  const { name: logic, agents = {} } = process.logic[position] ?? {};
  const isOfType = (name: string | undefined): boolean =>
    release.agents.some((agent) => agent.name === name && agent.type === type);
  if (typeof ref === "string" && Object.hasOwn(agents, ref) && isOfType(agents[ref])) return agents[ref] as string;
  const attached = Object.keys(agents).filter((each) => isOfType(agents[each]));
  throw failure(
    "NOT_ATTACHED",
    `"${logic}" has no ${type} agent ${JSON.stringify(ref)} attached; it has: ${attached.join(", ") || "none"}`,
  );
}
