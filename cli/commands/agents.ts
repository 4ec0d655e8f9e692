import type { Command } from "commander";
import type { AgentSummary } from "../../services/control/routes/agents.ts";
import type { AgentTrial } from "../../shared/agents/trial.ts";
import { type Api, path } from "../api.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { examples } from "../example.ts";
import { EXIT, usageProblem } from "../exit.ts";
import { printList, readList } from "../list.ts";
import { print, safe } from "../output.ts";

/** A name alone will do if only one project has such an agent. */
async function findAgent(api: Api, text: string): Promise<{ project: string; name: string }> {
  const [project = "", name] = text.split("/");
  if (name !== undefined) return { project, name };
  const { items } = await readList<AgentSummary>(api, "/agents");
  const matches = items.filter((agent) => agent.name === text.trim().normalize());
  if (matches[0] && matches.length === 1) return matches[0];
  const names = (matches[0] ? matches : items).map((agent) => `${agent.project}/${agent.name}`).join(", ");
  throw usageProblem(
    `${matches[0] ? "Several agents are" : "No agent is"} named "${text}"; there are: ${names || "none"}`,
  );
}

export function defineAgents(command: Command): void {
  command.addHelpText("after", examples("agents list", "agents test shop/crm"));
  command
    .command("list")
    .description("List the agents that are deployed")
    .argument("[project]")
    .addHelpText("after", examples("agents list shop"))
    .action(async (project: string | undefined, options: ServerOptions) => {
      printList(options, await readList<AgentSummary>(connect(options), "/agents", { project }), "No agents", {
        project: (agent) => agent.project,
        name: (agent) => agent.name,
        "points at": (agent) => agent.node,
        secrets: (agent) => agent.secrets.join(", "),
        processes: (agent) => agent.processes.join(", "),
      });
    });
  command
    .command("test")
    .description("Connect and sign in from the server, changing nothing; exit 1 if that fails")
    .argument("<agent>", "NAME or PROJECT/NAME")
    .addHelpText("after", examples("agents test crm", "agents test shop/crm"))
    .action(async (text: string, options: ServerOptions) => {
      const api = connect(options);
      const { project, name } = await findAgent(api, text);
      const trial = await api.post<AgentTrial>(path`/projects/${project}/agents/${name}/test`);
      const { ok, found, error, advice, durationMs } = trial;
      const outcome = ok ? `works: ${found} (${durationMs} ms)` : `failed: ${error}`;
      print(options, trial, () => safe(`${project}/${name} ${outcome}`) + (advice ? `\n${advice}` : ""));
      if (!ok) process.exitCode = EXIT.failed;
    });
}
