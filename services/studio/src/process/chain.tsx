import {
  ArrowDown,
  ArrowUp,
  Braces,
  Flag,
  Library,
  Plus,
  Radio,
  Replace,
  SlidersHorizontal,
  Trash2,
} from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import { notifyError } from "../api/queries.ts";
import {
  agentsOf,
  type Entry,
  findEntry,
  listOf,
  logicName,
  logicOf,
  logicPath,
  textOf,
  triggersByProcess,
  typeOf,
} from "../draft/project-file.ts";
import { NewEntryMenu } from "../draft/typed-entry.tsx";
import type { Workspace } from "../draft/workspace.ts";
import type { TabProps } from "../project/processes.tsx";
import { editTrigger, sourceOf } from "../triggers/trigger-form.tsx";
import { links } from "../ui/address.ts";
import { CommandMenu, IconButton, TextButton } from "../ui/buttons.tsx";
import { AGENT_KINDS, kindOf, TRIGGER_KINDS } from "../ui/kinds.ts";
import { Pill } from "../ui/pill.tsx";
import "./chain.css";
import { showLibraryLogic } from "./library-source.tsx";
import { addLogic, configureLogic, moveLogic, type Position, removeLogic, type Step } from "./logic-forms.tsx";

function labelsOf({ emits, head }: Workspace, logic: Entry): string[] {
  if (emits && !logic.use) return emits.find(({ file }) => file === logicPath(logic))?.labels ?? [];
  const deployed = head.definition.processes.flatMap((process) => process.logic);
  return deployed.find(({ file, name }) => (file ? file === logicPath(logic) : name === logic.use))?.labels ?? [];
}

function StepMenu({ step, length }: { step: Step; length: number }): ReactNode {
  const { workspace, process, position, logic } = step;
  const isLogic = position !== "aggregator";
  return (
    <CommandMenu
      label={`Actions for ${logicName(logic)}`}
      commands={[
        { label: "Configure", icon: SlidersHorizontal, onClick: () => configureLogic(step) },
        isLogic && {
          label: "Move up",
          icon: ArrowUp,
          disabled: position === 0,
          onClick: () => moveLogic(step, -1).catch(notifyError),
        },
        isLogic && {
          label: "Move down",
          icon: ArrowDown,
          disabled: position === length - 1,
          onClick: () => moveLogic(step, 1).catch(notifyError),
        },
        !isLogic && {
          label: "Replace",
          icon: Replace,
          onClick: () => addLogic(workspace, process, position).catch(notifyError),
        },
        {
          label: "Remove",
          icon: Trash2,
          danger: true,
          disabled: isLogic && length === 1,
          onClick: () => removeLogic(step).catch(notifyError),
        },
      ]}
    />
  );
}

function StepRow({ step, length }: { step: Step; length: number }): ReactNode {
  const { workspace, process, position, logic } = step;
  const { project, file = {} } = workspace;
  const isAggregator = position === "aggregator";
  const Icon = isAggregator ? Flag : logic.use ? Library : Braces;
  const name = logicName(logic);
  const about = [isAggregator && "Aggregator", logic.use ? "Library" : name !== logicPath(logic) && logicPath(logic)];
  return (
    <div className="step">
      <div className="step-side">
        {agentsOf(logic).map(([reference, agent]) => (
          <Link key={reference} href={links.project(project, "agents")}>
            <Pill tone="info" icon={kindOf(AGENT_KINDS, typeOf(findEntry(file, "agents", agent) ?? {})).icon}>
              {reference === agent ? agent : `${reference}: ${agent}`}
            </Pill>
          </Link>
        ))}
      </div>
      <div className="node" data-tone={isAggregator ? "good" : "accent"}>
        <Icon />
        <div className="clip">
          {logic.use ? (
            <button type="button" className="node-name" onClick={() => showLibraryLogic(workspace, textOf(logic.use))}>
              {name}
            </button>
          ) : (
            <Link className="node-name" href={links.editor(project, { file: logicPath(logic), process })}>
              {name}
            </Link>
          )}
          <div className="caption clip">{about.filter(Boolean).join(" · ") || "Logic"}</div>
        </div>
        {workspace.canEdit && <StepMenu step={step} length={length} />}
      </div>
      <div className="step-side">
        {labelsOf(workspace, logic).map((label) => (
          <Link key={label} href={links.discovery({ project, label })}>
            <Pill tone="accent" icon={Radio}>
              {label}
            </Pill>
          </Link>
        ))}
      </div>
    </div>
  );
}

/** Triggers on top, then the chain, with each logic's agents to its left and its event labels to its right. */
export function Chain({ workspace, file, name, entry }: TabProps & { name: string; entry: Entry }): ReactNode {
  const { project, canEdit } = workspace;
  const chain = listOf(entry.logic).map(logicOf);
  const add = (position: Position): unknown => addLogic(workspace, name, position).catch(notifyError);
  const rail = (position: number): ReactNode => (
    <div className="rail">
      {canEdit && (
        <IconButton label={`Add logic at position ${position + 1}`} icon={Plus} onClick={() => add(position)} />
      )}
    </div>
  );
  const row = (position: Position, logic: Entry): ReactNode => (
    <StepRow step={{ workspace, process: name, position, logic }} length={chain.length} />
  );
  const triggers = triggersByProcess(file).get(name) ?? [];
  return (
    <section className="chain" aria-label="Chain">
      <div className="starts">
        {triggers.map(([trigger, each]) => {
          const { icon: Icon } = kindOf(TRIGGER_KINDS, typeOf(each));
          return (
            <div key={trigger} className="node" data-tone="warn">
              <Icon />
              <div className="clip">
                <Link className="node-name" href={links.trigger(project, trigger)}>
                  {trigger}
                </Link>
                <div className="caption clip">{sourceOf(each)}</div>
              </div>
            </div>
          );
        })}
        {canEdit && (
          <NewEntryMenu
            label="Add trigger"
            types={TRIGGER_KINDS}
            onChoose={(type) => editTrigger(workspace, { type, processes: [name] })}
          />
        )}
        {!canEdit && triggers.length === 0 && <span className="muted">No trigger</span>}
      </div>
      {chain.map((logic, position) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a chain may hold the same logic twice
        <Fragment key={position}>
          {rail(position)}
          {row(position, logic)}
        </Fragment>
      ))}
      {rail(chain.length)}
      {entry.aggregator ? (
        row("aggregator", logicOf(entry.aggregator))
      ) : (
        <TextButton icon={Flag} disabled={!canEdit} onClick={() => add("aggregator")}>
          Add an aggregator
        </TextButton>
      )}
    </section>
  );
}
