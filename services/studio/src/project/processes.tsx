import { FolderPlus, Layers, Pencil, Plus, Trash2, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import {
  chainOf,
  type Entry,
  entriesOf,
  logicName,
  type ProjectFile,
  scenarioOf,
  textOf,
  triggersByProcess,
  typeOf,
} from "../draft/project-file.ts";
import type { Workspace } from "../draft/workspace.ts";
import { createProcess, deleteProcesses, editProcess, renameScenario } from "../process/process-forms.tsx";
import { links } from "../ui/address.ts";
import { CommandMenu, IconButton, TextButton } from "../ui/buttons.tsx";
import { plural } from "../ui/format.ts";
import { kindOf, TRIGGER_KINDS } from "../ui/kinds.ts";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";

export interface TabProps {
  workspace: Workspace;
  file: ProjectFile;
}

function Scenario({
  workspace,
  file,
  name,
  processes,
}: TabProps & { name: string; processes: [string, Entry][] }): ReactNode {
  const { project, head, canEdit } = workspace;
  const deployed = new Set(head.definition.processes.map((each) => each.name));
  const triggers = triggersByProcess(file);
  const menu = canEdit && (
    <CommandMenu
      label={`Actions for scenario ${name}`}
      commands={[
        { label: "New data process", icon: Plus, onClick: () => createProcess(workspace, name) },
        { label: "Rename", icon: Pencil, onClick: () => renameScenario(project, name) },
        {
          label: "Delete",
          icon: Trash2,
          danger: true,
          onClick: () =>
            deleteProcesses(
              workspace,
              name,
              processes.map(([each]) => each),
            ),
        },
      ]}
    />
  );
  return (
    <Card
      title={
        <>
          <Layers className="muted" />
          {name}
        </>
      }
      actions={menu}
    >
      <Table
        rows={processes}
        keyOf={([process]) => process}
        hrefOf={([process]) => links.process(project, process)}
        columns={[
          [
            "Data process",
            ([process]) => (
              <span className="row">
                <Link className="strong clip" href={links.process(project, process)}>
                  {process}
                </Link>
                {!deployed.has(process) && <Pill tone="warn">Not deployed</Pill>}
              </span>
            ),
            "fill",
          ],
          [
            "Description",
            ([, { description }]) => (
              <span className="row">
                <span className="muted clip">{textOf(description)}</span>
              </span>
            ),
            "fill",
          ],
          ["Logic", ([, entry]) => <span className="muted">{chainOf(entry).map(logicName).join(" → ")}</span>, "fill"],
          [
            "Triggers",
            ([process]) => (
              <span className="row">
                {triggers.get(process)?.map(([trigger, entry]) => (
                  <Pill key={trigger} icon={kindOf(TRIGGER_KINDS, typeOf(entry)).icon}>
                    {trigger}
                  </Pill>
                ))}
              </span>
            ),
            "fill",
          ],
          [
            "(Actions)",
            ([process, entry]) =>
              canEdit && (
                <span className="row">
                  <IconButton
                    label={`Rename or configure ${process}`}
                    icon={Pencil}
                    onClick={() => editProcess(workspace, process, entry)}
                  />
                  <IconButton
                    label={`Delete ${process}`}
                    icon={Trash2}
                    onClick={() => deleteProcesses(workspace, process, [process])}
                  />
                </span>
              ),
            "tight",
          ],
        ]}
      />
    </Card>
  );
}

export function Processes({ workspace, file }: TabProps): ReactNode {
  const processes = entriesOf(file, "processes");
  const scenarios = Map.groupBy(processes, ([, entry]) => scenarioOf(entry));
  const buttons = workspace.canEdit && (
    <div className="row">
      <TextButton icon={FolderPlus} onClick={() => createProcess(workspace)}>
        New scenario
      </TextButton>
      <TextButton icon={Plus} onClick={() => createProcess(workspace, scenarios.keys().next().value ?? "default")}>
        New data process
      </TextButton>
    </div>
  );
  if (processes.length === 0)
    return (
      <Empty icon={Workflow} title="No data processes yet" action={buttons}>
        A data process is a chain of logic that ends in a result. A scenario groups those that belong together.
      </Empty>
    );
  return (
    <div className="page-body">
      <div className="row spread">
        <span className="muted">
          {plural(processes.length, "data process", "data processes")} in {plural(scenarios.size, "scenario")}
        </span>
        {buttons}
      </div>
      {Array.from(scenarios, ([name, own]) => (
        <Scenario key={name} workspace={workspace} file={file} name={name} processes={own} />
      ))}
    </div>
  );
}
