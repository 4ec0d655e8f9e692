import { z } from "zod";
import { Problem } from "../model/problem.ts";
import type { Release } from "../model/release.ts";
import { openSecrets } from "../secrets/secrets.ts";
import { connectAgent } from "./connections.ts";
import { createAgentContext } from "./create.ts";
import { explain, failure } from "./error.ts";
import type { AgentContext, Connection } from "./host-half.ts";
import { type ResolvedAgent, resolveAgent } from "./resolve.ts";

const TIMEOUT_MS = 15_000;

/** Some drivers keep only the message of a TLS error, so a pattern may match that or the code. */
const ADVICE: [pattern: RegExp, advice: string][] = [
  [/^(ENOTFOUND|EAI_AGAIN)$/, "The host name is not known where Logicrail runs; check its spelling."],
  [/^ECONNREFUSED$/, "Nothing listens on that port; check the port, and that the server runs."],
  [/^(ETIMEDOUT|EHOSTUNREACH|ENETUNREACH)$/, "Check the port and the scheme, and whether a firewall is in the way."],
  [
    /self.signed|unable.to.(verify|get)/i,
    "If a private authority signed the certificate, give the agent its PEM as `ca`.",
  ],
  [/altname/i, "Use the host name that the certificate was made for."],
  [/wrong.version.number|packet.length.too.long/i, "That port does not speak TLS; check the scheme and the port."],
  [
    /^(28P01|28000|ER_ACCESS_DENIED_ERROR|AUTHENTICATION_FAILED|InvalidAccessKeyId|SignatureDoesNotMatch|invalid_client|401|530|535)$/,
    "The server refused the credentials; `logicrail secrets set` changes one without a deploy.",
  ],
];

export const agentTrial = z.object({
  ok: z.boolean(),
  durationMs: z.number(),
  found: z.string().optional().describe("What was done, if it worked"),
  error: z.string().optional(),
  code: z.string().optional().describe("The server's own code for the failure"),
  advice: z.string().optional(),
});
export type AgentTrial = z.infer<typeof agentTrial>;

/** Tries a connection of its own, so a pool that is open already hides nothing. Throws only if there is no such agent. */
export async function tryAgent(
  release: Release,
  name: string,
  context: Omit<AgentContext, "reach">,
): Promise<AgentTrial> {
  const startedAt = Date.now();
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let agent: ResolvedAgent | undefined;
  let connection: Connection | undefined;
  try {
    agent = resolveAgent(release, name, openSecrets(context));
    connection = await connectAgent(agent, createAgentContext(context));
    const found = agent.redactor("errors").text(await connection.test(signal));
    return { ok: true, durationMs: Date.now() - startedAt, found };
  } catch (error) {
    if (error instanceof Problem && error.status === 404) throw error;
    const cause = signal.aborted
      ? failure("ETIMEDOUT", `the server did not answer within ${TIMEOUT_MS / 1000}s`)
      : error;
    const { reason, code } = explain(cause, agent);
    const advice = ADVICE.find(([pattern]) => pattern.test(code ?? "") || pattern.test(reason))?.[1];
    return { ok: false, durationMs: Date.now() - startedAt, error: reason, code, advice };
  } finally {
    connection?.close().catch(() => {});
  }
}
