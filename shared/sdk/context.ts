import type { PayloadFields } from "../model/payload.ts";
import type { Identity } from "../model/release.ts";
import { fromLatin1 } from "./bytes.ts";
import { contextAgents } from "./members.ts";
import { currentLogic, now, parse, type Task } from "./task-state.ts";

export const bytesOf = ({ payloadData }: Task): Uint8Array =>
  typeof payloadData === "string" ? fromLatin1(payloadData) : payloadData;

function payloadOf(task: Task): unknown {
  const { executionId, payloadKind, triggerId: id, triggerName: name } = task.header;
  const fields = parse(task.payloadFields);
  if (payloadKind === "http") {
    const { host, path, scheme, method, version, headers, query, params } = fields as PayloadFields["http"];
    const data = bytesOf(task);
    const request = { host, path, scheme, method, version, headers, query, params, data };
    const apiRouteIdentityContext = { id, name };
    // biome-ignore format: spreading `request` would be several times slower
    return {
      requestId: executionId, apiRouteIdentityContext, request, host, path, scheme, method, version, headers, query, params, body: data,
    };
  }
  if (payloadKind !== "messageQueue") return fields;
  const { kafka, key, headers } = fields as PayloadFields["messageQueue"];
  return {
    clientIdentityContext: { id, name },
    subscriber: { kafka },
    data: bytesOf(task),
    key: fromLatin1(atob(key ?? "")),
    headers,
  };
}

const identityOf = ({ id, name, revision }: Identity): object => ({ name, permanentIdentity: id, revision });

export function createContext(task: Task): object {
  const { executionId, taskId, attempt, payloadKind } = task.header;
  task.payload ??= payloadOf(task);
  const value = task.payload;
  const payload = (async () => {
    const keyed: Record<string, unknown> = {};
    keyed[payloadKind] = value;
    return keyed;
  }) as (() => unknown) & Record<string, unknown>;
  payload[payloadKind] = value;

  const executedLogics = [];
  for (let position = 0; position < task.position; position++) {
    executedLogics.push(identityOf(now.chain[position] as Identity));
  }
  return {
    payload,
    agents: contextAgents,
    task: {
      taskKey: { executionId, taskId },
      taskId: { executionId, id: taskId },
      startTimestamp: new Date(task.startedAt),
      attempt,
      dataProcess: identityOf(now.settings.process),
      currentLogic: identityOf(currentLogic()),
      executedLogics,
    },
  };
}
