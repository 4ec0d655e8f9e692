import type { Bridge } from "../sdk/bridge.ts";

/** An agent's `acquire`. This check is only for an early and clear error; the host makes its own on each call. */
export function acquiring<Client>(
  bridge: Bridge,
  createClient: (ref: string) => Client,
): { acquire(ref: string): Promise<Client> } {
  return {
    async acquire(ref) {
      const attached = bridge.references();
      if (attached.includes(ref)) return createClient(ref);
      const message = `No agent ${JSON.stringify(ref)} is attached to this logic; it has: ${attached.join(", ") || "none"}`;
      throw Object.assign(new Error(message), { name: "AgentError", code: "NOT_ATTACHED" });
    },
  };
}
