import type { LibraryLogic } from "../../../../shared/api/releases.ts";
import { readAll } from "../api/queries.ts";
import { applyValues, type EntryField, recordOf, valuesOf } from "../draft/entry-form.ts";
import {
  agentsOf,
  chainOf,
  type Entry,
  entriesOf,
  listOf,
  logicName,
  logicOf,
  logicPath,
  namesOf,
} from "../draft/project-file.ts";
import { changeProject, type Workspace } from "../draft/workspace.ts";
import { type Pairs, showForm } from "../ui/form.tsx";
import { processIn } from "./process-forms.tsx";
import { newLogic } from "./templates.ts";

/** A place in a chain, or its aggregator. */
export type Position = number | "aggregator";

export interface Step {
  workspace: Workspace;
  process: string;
  position: Position;
  logic: Entry;
}

/** A position means nothing if a deploy has changed the chain meanwhile. */
function changeStep(
  { workspace, process, position, logic }: Step,
  change: (entry: Entry, chain: unknown[]) => void,
): Promise<void> {
  return changeProject(workspace.project, (file) => {
    const entry = processIn(file, process);
    const chain = listOf(entry.logic);
    if (logicName(logicOf(position === "aggregator" ? entry.aggregator : chain[position])) !== logicName(logic))
      throw new Error("The chain has changed meanwhile. Look at it again.");
    change(entry, chain);
    entry.logic = chain;
  });
}

export const moveLogic = (step: Step, by: number): Promise<void> =>
  changeStep(step, (_, chain) =>
    chain.splice((step.position as number) + by, 0, ...chain.splice(step.position as number, 1)),
  );

export const removeLogic = (step: Step): Promise<void> =>
  changeStep(step, (entry, chain) =>
    step.position === "aggregator" ? delete entry.aggregator : chain.splice(step.position, 1),
  );

export function configureLogic(step: Step): void {
  const { workspace, position, logic } = step;
  const fields: EntryField[] = [
    logic.use
      ? { key: "revision", label: "Revision", placeholder: "The one that the project is pinned to" }
      : { key: "name", label: "Name", placeholder: logicPath(logic) },
    {
      key: "agents",
      label: "Agents",
      kind: "pairs",
      placeholder: "Agent",
      options: namesOf(workspace.file ?? {}, "agents"),
      hint: "The name that the code passes to acquire(), and the project's agent that it stands for.",
      when: () => position !== "aggregator",
      read: agentsOf,
      write: (entry, pairs) =>
        Object.assign(entry, { agents: pairs.toString() ? recordOf(pairs as Pairs) : undefined }),
    },
    {
      key: "variables",
      label: "Variables",
      kind: "pairs",
      hint: "Read with LogicVariable.get(). Viewers can see them.",
    },
  ];
  const initial = valuesOf(logic, fields);
  showForm({
    title: `Configure ${logicName(logic)}`,
    action: "Save",
    width: 560,
    fields,
    initial,
    onSubmit: (values) =>
      changeStep(step, (entry, chain) => {
        const changed = (old: unknown): Entry => applyValues(logicOf(old), fields, initial, values);
        if (position === "aggregator") entry.aggregator = changed(entry.aggregator);
        else chain[position] = changed(chain[position]);
      }),
  });
}

export async function addLogic(workspace: Workspace, process: string, position: Position): Promise<void> {
  const { project, files, file: spec = {} } = workspace;
  const role = position === "aggregator" ? position : "logic";
  const library = (await readAll<LibraryLogic>("/library")).filter(({ published }) => published);
  const used = entriesOf(spec, "processes").flatMap(([, entry]) => chainOf(entry));
  const from =
    (source: string) =>
    (values: Record<string, unknown>): boolean =>
      values.source === source;
  showForm<Record<"source" | "name" | "file" | "use", string>>({
    title: role === "logic" ? "Add logic" : "Choose the aggregator",
    action: "Add",
    fields: [
      {
        key: "source",
        label: "Take",
        preset: "new",
        options: [
          { value: "new", label: "A new file" },
          { value: "file", label: "Logic of this project" },
          ...(library.length > 0 ? [{ value: "use", label: "Logic from the library" }] : []),
        ],
      },
      { key: "name", label: "Name", required: true, when: from("new") },
      {
        key: "file",
        label: "File",
        required: true,
        when: from("file"),
        options: [...files.keys()].filter((path) => /(?<!\.d)\.[cm]?[jt]s$/.test(path)),
      },
      {
        key: "use",
        label: "Library logic",
        required: true,
        when: from("use"),
        options: library.map(({ name }) => name),
      },
    ],
    onSubmit({ source, name, file: path, use }) {
      const made = source === "new" ? [newLogic(files, process, name, role)] : [];
      // Under the same name it is the same logic, with one id and one line of revisions.
      const known = used.find((each) => logicPath(each) === path)?.name;
      const logic =
        source === "use"
          ? { use }
          : made[0]
            ? { file: made[0][0], name: name.trim() }
            : known
              ? { file: path, name: known }
              : path;
      return changeProject(
        project,
        (file) => {
          const entry = processIn(file, process);
          if (position === "aggregator") entry.aggregator = logic;
          else entry.logic = listOf(entry.logic).toSpliced(position, 0, logic);
        },
        made,
      );
    },
  });
}
