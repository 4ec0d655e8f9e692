import { Check, Plug, PlugZap, X } from "lucide-react";
import type { ReactNode } from "react";
import type { AgentTrial } from "../../../../shared/agents/trial.ts";
import type { AgentSummary } from "../../../control/routes/agents.ts";
import { api, path } from "../api/client.ts";
import { useAction, useAll } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { links } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { Dialog, showDialog } from "../ui/dialog.tsx";
import { elapsed } from "../ui/format.ts";
import { AGENT_KINDS, kindOf } from "../ui/kinds.ts";
import { Named } from "../ui/named.tsx";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";

export function AgentTest({ project, name }: { project: string; name: string }): ReactNode {
  const test = useAction(async () => {
    const trial = await api<AgentTrial>(path`/projects/${project}/agents/${name}/test`, { method: "POST" });
    if (!trial.ok)
      showDialog(
        <Dialog title={`${name} cannot connect`}>
          <Notice tone="bad">{trial.error}</Notice>
          {trial.advice && <p>{trial.advice}</p>}
        </Dialog>,
      );
    return trial;
  });
  if (!useCan()("developer", project)) return null;
  const { data } = test;
  return (
    <span className="row">
      <TextButton
        icon={PlugZap}
        aria-label={`Test ${name}`}
        loading={test.isPending}
        style={{ flex: "none" }}
        onClick={() => test.mutate()}
      >
        Test
      </TextButton>
      <span role="status" title={data?.found ?? data?.error}>
        {data &&
          (data.ok ? (
            <Pill tone="good" icon={Check}>
              Connected in {elapsed(data.durationMs)}
            </Pill>
          ) : (
            <Pill tone="bad" icon={X}>
              Failed
            </Pill>
          ))}
      </span>
    </span>
  );
}

export function Agents({ project }: { project: string }): ReactNode {
  const agents = useAll<AgentSummary>("/agents", { project });
  return (
    <Card
      title="Deployed agents"
      actions={project && <TextButton href={links.project(project, "agents")}>Add or edit</TextButton>}
    >
      <Loaded query={agents}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={(row) => `${row.project}/${row.name}`}
            empty={
              <Empty icon={Plug} title="No agents">
                An agent is logic's only way to the outside. Add one on a project's Agents tab.
              </Empty>
            }
            columns={[
              [
                "Name",
                (row) => (
                  <Named
                    kind={kindOf(AGENT_KINDS, row.type)}
                    name={row.name}
                    href={links.project(row.project, "agents")}
                  />
                ),
              ],
              ["Project", (row) => row.project],
              ["Points at", ({ node }) => <span className="mono">{node.replace(/^\w+:/, "")}</span>, "fill"],
              ["Secrets", ({ secrets }) => <span className="mono muted">{secrets.join(", ") || "–"}</span>],
              ["Attached to", ({ processes }) => <span className="muted">{processes.join(", ") || "–"}</span>],
              ["Connection", (row) => <AgentTest project={row.project} name={row.name} />, "fill"],
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
