import { navigate } from "wouter/use-browser-location";
import { applyValues, type EntryField, NAME_FIELD, valuesOf } from "../draft/entry-form.ts";
import {
  type Entry,
  entriesOf,
  findEntry,
  namesOf,
  type ProjectFile,
  putEntry,
  removeEntry,
  retarget,
  scenarioOf,
} from "../draft/project-file.ts";
import { changeProject, type Workspace } from "../draft/workspace.ts";
import { links } from "../ui/address.ts";
import { confirmThen } from "../ui/dialog.tsx";
import { showForm } from "../ui/form.tsx";
import { newLogic } from "./templates.ts";

const ABOUT: EntryField[] = [
  { key: "description", label: "Description" },
  { key: "tags", label: "Tags", kind: "list" },
];

const SETTINGS: EntryField[] = [
  { key: "timeout", label: "Timeout", preset: "180s", half: true, hint: "For one attempt; 100ms to 1h" },
  { key: "memory", label: "Memory", preset: "128MB", half: true, hint: "16MB to 4GB" },
  { key: "retry.attempts", label: "Attempts", preset: "1", half: true, hint: "In all" },
  { key: "concurrency", label: "Tasks at once", placeholder: "Unlimited", half: true, hint: "Across all workers" },
  { key: "retry.backoff", label: "First wait before a retry", preset: "1s", half: true },
  { key: "retry.maxBackoff", label: "Longest wait", preset: "5m", half: true },
  {
    key: "isolation",
    label: "Isolation",
    options: ["shared", "fresh"],
    preset: "shared",
    hint: "fresh gives each task a new isolate, for code that changes built-ins",
  },
];

function scenarioField({ file = {} }: Workspace): EntryField {
  const options = [...new Set(entriesOf(file, "processes").map(([, entry]) => scenarioOf(entry)))];
  return { key: "scenario", label: "Scenario", kind: "suggest", options, placeholder: "default" };
}

/** The data process, as the draft has it now. */
export function processIn(file: ProjectFile, name: string): Entry {
  const process = findEntry(file, "processes", name);
  if (!process) throw new Error(`The data process "${name}" is gone. Someone may have renamed or deleted it.`);
  return process;
}

/** Without a scenario it asks for a new one, which exists only through its data processes. */
export function createProcess(workspace: Workspace, scenario?: string): void {
  const { project, files } = workspace;
  const first =
    scenario === undefined
      ? [
          { key: "scenario", label: "Scenario name", required: true },
          { ...NAME_FIELD, label: "Its first data process" },
        ]
      : [NAME_FIELD, scenarioField(workspace)];
  showForm({
    title: scenario === undefined ? "New scenario" : "New data process",
    action: "Create",
    fields: [...first, ...ABOUT],
    initial: { scenario: scenario ?? "" },
    async onSubmit(values) {
      const name = (values.name as string).trim();
      const [logic, aggregator] = [
        newLogic(files, name, "main", "logic"),
        newLogic(files, name, "result", "aggregator"),
      ];
      const about = applyValues({}, [scenarioField(workspace), ...ABOUT], {}, values);
      const entry = { ...about, logic: [logic[0]], aggregator: aggregator[0] };
      await changeProject(project, (file) => putEntry(file, "processes", name, entry), [logic, aggregator]);
      navigate(links.process(project, name));
    },
  });
}

export function editProcess(workspace: Workspace, old: string, entry: Entry): void {
  const { project } = workspace;
  const fields = [{ ...scenarioField(workspace), half: true }, ...ABOUT, ...SETTINGS];
  const initial = valuesOf(entry, fields);
  showForm({
    title: `Settings of ${old}`,
    action: "Save",
    width: 600,
    fields: [{ ...NAME_FIELD, half: true }, ...fields],
    initial: { ...initial, name: old },
    preview: ({ name }) => name !== old && <p className="muted">History and local storage stay with the old name.</p>,
    async onSubmit(values) {
      const name = (values.name as string).trim();
      await changeProject(project, (file) => {
        putEntry(file, "processes", name, applyValues(processIn(file, old), fields, initial, values), old);
        retarget(file, old, name);
      });
      if (location.pathname === links.process(project, old)) navigate(links.process(project, name), { replace: true });
    },
  });
}

export function renameScenario(project: string, old: string): void {
  showForm<{ name: string }>({
    title: `Rename ${old}`,
    action: "Rename",
    fields: [NAME_FIELD],
    initial: { name: old },
    onSubmit: ({ name }) =>
      changeProject(project, (file) => {
        for (const [, process] of entriesOf(file, "processes"))
          if (scenarioOf(process) === old) process.scenario = name.trim();
      }),
  });
}

export function deleteProcesses({ project, file = {} }: Workspace, what: string, names: string[]): void {
  function remove(from: ProjectFile): void {
    for (const name of names) {
      removeEntry(from, "processes", name);
      retarget(from, name);
    }
  }
  const after = structuredClone(file);
  remove(after);
  const triggers = namesOf(file, "triggers").filter((name) => !findEntry(after, "triggers", name));
  confirmThen({
    title: `Delete ${what}?`,
    action: "Delete",
    children: (
      <p>
        Your next deploy removes {names.join(", ")}
        {triggers.length > 0 && `, and these triggers: ${triggers.join(", ")}`}. History stays.
      </p>
    ),
    async onSubmit() {
      await changeProject(project, remove);
      navigate(links.project(project));
    },
  });
}
