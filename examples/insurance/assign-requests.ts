import { EventAgent, LoggingAgent, SessionStorageAgent } from "logicrail/sdk";

const PAGE = 1000;

/** Every event of a label, oldest first. */
async function* eventsOf(label: string) {
  for (let from = 0; ; from += PAGE) {
    const queries = [{ field: "label_name", type: "term", value: label } as const];
    const { events } = await EventAgent.search({ queries, from, size: PAGE });
    yield* events;
    if (events.length < PAGE) return;
  }
}

/** A request is open until an `EventPolicyAssignment` leads from it to an agent. */
export async function run() {
  const agents = ((await SessionStorageAgent.get("parsed")) as { agents?: string[] } | null)?.agents;
  if (!Array.isArray(agents) || agents.length === 0) throw new Error('Expected { "agents": [ID, …] }');

  const open = new Map<string, string>();
  for await (const request of eventsOf("EventPolicyRequest")) open.set(request.targetDigitalIdentity, request.meta);
  for await (const assignment of eventsOf("EventPolicyAssignment")) open.delete(assignment.sourceDigitalIdentity);

  const assigned = [...open].map(([requestID, policyCode], index) => ({
    requestID,
    policyCode,
    agentID: agents[index % agents.length] as string,
  }));
  await EventAgent.emit(
    assigned.map(({ requestID, policyCode, agentID }) => ({
      labelName: "EventPolicyAssignment",
      sourceDID: requestID,
      targetDID: agentID,
      meta: policyCode,
    })),
  );
  LoggingAgent.info(`Assigned ${assigned.length} policy requests`);
  await SessionStorageAgent.putJson("result", { assigned });
}
