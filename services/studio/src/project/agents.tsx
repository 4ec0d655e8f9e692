import { Pencil, Plug, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import {
  agentsOf,
  chainOf,
  type Entry,
  entriesOf,
  listOf,
  type ProjectFile,
  textOf,
  typeOf,
} from "../draft/project-file.ts";
import { confirmRemoval, NewEntryMenu, showEntryForm } from "../draft/typed-entry.tsx";
import { AgentTest } from "../settings/agents.tsx";
import { CommandMenu } from "../ui/buttons.tsx";
import { AGENT_KINDS, kindOf } from "../ui/kinds.ts";
import { Named } from "../ui/named.tsx";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { AGENT_FIELDS } from "./agent-fields.ts";
import type { TabProps } from "./processes.tsx";

/** Logic keeps the name that its code acquires the agent by. */
function followRename(file: ProjectFile, from: string, to: string): void {
  for (const [, trigger] of entriesOf(file, "triggers")) if (textOf(trigger.agent) === from) trigger.agent = to;
  for (const logic of entriesOf(file, "processes").flatMap(([, process]) => chainOf(process))) {
    const agents = agentsOf(logic);
    if (agents.some(([, agent]) => agent === from))
      logic.agents = Object.fromEntries(agents.map(([reference, agent]) => [reference, agent === from ? to : agent]));
  }
}

function editAgent(project: string, entry: Entry, name?: string): void {
  showEntryForm({
    project,
    section: "agents",
    title: name ? `Edit ${name}` : `New agent: ${kindOf(AGENT_KINDS, typeOf(entry)).label}`,
    intro: `A password or token that you type here is stored as a secret, and the project file only names it. To use one that exists, type \${secret.NAME}.`,
    name,
    entry,
    fields: AGENT_FIELDS[typeOf(entry)] ?? [],
    onRename: (file, to) => followRename(file, name as string, to),
  });
}

export function ProjectAgents({ workspace: { project, head, canEdit }, file }: TabProps): ReactNode {
  const usersOf = (agent: string): string[] =>
    entriesOf(file, "processes")
      .filter(([, process]) =>
        chainOf(process)
          .flatMap(agentsOf)
          .some(([, each]) => each === agent),
      )
      .map(([name]) => name);
  const isDeployed = (name: string): boolean => head.definition.agents.some((each) => each.name === name);
  return (
    <div className="page-body">
      <Card
        title="Agents"
        actions={
          canEdit && (
            <NewEntryMenu label="New agent" types={AGENT_KINDS} onChoose={(type) => editAgent(project, { type })} />
          )
        }
      >
        <Table
          rows={entriesOf(file, "agents")}
          keyOf={([name]) => name}
          empty={
            <Empty icon={Plug} title="No agents">
              An agent is logic's only way to an HTTP service, a database, files, mail or Kafka.
            </Empty>
          }
          columns={[
            ["Name", ([name, entry]) => <Named kind={kindOf(AGENT_KINDS, typeOf(entry))} name={name} />],
            [
              "Address",
              ([, { url, brokers }]) => <span className="mono">{listOf(url ?? brokers).join(", ")}</span>,
              "fill",
            ],
            ["Attached to", ([name]) => <span className="muted">{usersOf(name).join(", ") || "–"}</span>],
            [
              "Deployed connection",
              ([name]) =>
                isDeployed(name) ? <AgentTest project={project} name={name} /> : <Pill tone="warn">Not deployed</Pill>,
              "fill",
            ],
            [
              "(Actions)",
              ([name, entry]) =>
                canEdit && (
                  <CommandMenu
                    label={`Actions for ${name}`}
                    commands={[
                      { label: "Edit", icon: Pencil, onClick: () => editAgent(project, entry, name) },
                      {
                        label: "Delete",
                        icon: Trash2,
                        danger: true,
                        onClick: () => confirmRemoval(project, "agents", name),
                      },
                    ]}
                  />
                ),
              "tight",
            ],
          ]}
        />
      </Card>
    </div>
  );
}
