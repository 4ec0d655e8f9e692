import { openSecrets } from "../secrets/secrets.ts";
import type { ServiceContext } from "../service/service.ts";
import type { Agents } from "./agents.ts";
import { createConnections } from "./connections.ts";
import type { AgentContext, Method } from "./host-half.ts";
import { createCallMetrics } from "./metrics.ts";
import { createReach } from "./reach/reach.ts";
import { openSession, type SessionParts } from "./session.ts";
import { BUILT_IN_AGENTS } from "./table.ts";

export function createAgentContext(context: Omit<AgentContext, "reach">): AgentContext {
  const { settings, log, redis, catalog, history } = context;
  return { settings, log, redis, catalog, history, reach: createReach(context) };
}

export function createAgents(context: Omit<AgentContext, "reach"> & Pick<ServiceContext, "metrics">): Agents {
  const agentContext = createAgentContext(context);
  const started = new Map<string, Promise<Record<string, Method>>>();
  const parts: SessionParts = {
    secrets: openSecrets(context),
    connections: createConnections(agentContext),
    countCall: createCallMetrics(context.metrics),
    maxReplyBytes: context.settings.maxAgentReply,
    builtIn(type) {
      const load = BUILT_IN_AGENTS.get(type);
      if (load && !started.has(type))
        started.set(
          type,
          load().then(({ start }) => start(agentContext)),
        );
      return started.get(type);
    },
  };
  return { open: (scope) => openSession(scope, parts), close: () => parts.connections.close() };
}
