import type { Release } from "../model/release.ts";
import { SECRET_REFERENCE, secretNamesIn } from "../secrets/references.ts";
import { missingSecret, openSecrets } from "../secrets/secrets.ts";
import { connectAgent } from "./connections.ts";
import { createAgentContext } from "./create.ts";
import { explain } from "./error.ts";
import type { AgentContext } from "./host-half.ts";
import { type ResolvedAgent, resolveAgent } from "./resolve.ts";

/** What would stop a release's agents and signed routes from working. It connects to nothing. */
export async function checkAgents(
  release: Pick<Release, "project" | "agents" | "triggers">,
  context: Omit<AgentContext, "reach">,
): Promise<string[]> {
  const errors: string[] = [];
  const secrets = openSecrets(context);
  const set = context.catalog.sealedSecrets(release.project);

  function hasItsSecrets(where: string, config: unknown): boolean {
    const missing = secretNamesIn(config).filter((name) => !set.has(name));
    errors.push(...missing.map((name) => `${where}: ${missingSecret(release.project, name)}`));
    const [typo] = /\$\{\s*secrets?\b[^}"]*\}?/i.exec(JSON.stringify(config).replace(SECRET_REFERENCE, "")) ?? [];
    if (typo) errors.push(`${where}: ${typo} names no secret; write \${secret.NAME}, with letters, digits, _ and -`);
    return missing.length === 0 && !typo;
  }

  for (const trigger of release.triggers) {
    if (trigger.type === "http") hasItsSecrets(`Trigger "${trigger.name}"`, trigger.auth);
  }
  for (const stated of release.agents) {
    const where = `Agent "${stated.name}"`;
    if (!hasItsSecrets(where, stated)) continue;
    let agent: ResolvedAgent | undefined;
    try {
      agent = resolveAgent(release, stated.name, secrets);
      await (await connectAgent(agent, createAgentContext(context))).close();
    } catch (error) {
      errors.push(`${where}: ${explain(error, agent).reason}`);
    }
  }
  return errors;
}
