import { EventAgent, LoggingAgent, SessionStorageAgent } from "logicrail/sdk";

const FIELDS = ["requestID", "policyCode", "applicantID"] as const;
type PolicyRequest = Record<(typeof FIELDS)[number], string>;

export async function run() {
  const requests = (await SessionStorageAgent.get("parsed")) as PolicyRequest[];
  if (!Array.isArray(requests)) throw new Error(`Expected a list of { ${FIELDS.join(", ")} }`);
  for (const [index, request] of requests.entries()) {
    const missing = FIELDS.find((field) => !request?.[field]);
    if (missing) throw new Error(`Request ${index + 1} has no ${missing}`);
  }

  await EventAgent.emit(
    requests.map(({ requestID, policyCode, applicantID }) => ({
      labelName: "EventPolicyRequest",
      sourceDID: applicantID,
      targetDID: requestID,
      meta: policyCode,
    })),
  );
  LoggingAgent.info(`Recorded ${requests.length} policy requests`);
  await SessionStorageAgent.putJson("result", { recorded: requests.length });
}
