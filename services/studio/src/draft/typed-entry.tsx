// Triggers and agents are both named entries whose `type` decides their fields.
import { type LucideIcon, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { CommandMenu, TextButton } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { showForm, type Values } from "../ui/form.tsx";
import { withSecrets } from "./credentials.ts";
import { applyValues, type EntryField, NAME_FIELD, valuesOf } from "./entry-form.ts";
import { type Entry, findEntry, type ProjectFile, putEntry, removeEntry } from "./project-file.ts";
import { changeProject } from "./workspace.ts";

interface EntryForm {
  project: string;
  section: "triggers" | "agents";
  title: string;
  /** Absent for a new entry. */
  name?: string;
  entry: Entry;
  fields: EntryField[];
  intro?: ReactNode;
  preview?(values: Values): ReactNode;
  onRename?(file: ProjectFile, name: string): void;
  onSaved?(name: string): void;
}

export function showEntryForm({
  project,
  section,
  name: old,
  entry,
  fields,
  onRename,
  onSaved,
  ...form
}: EntryForm): void {
  const initial = valuesOf(entry, fields);
  showForm({
    ...form,
    action: old ? "Save" : "Add",
    width: 600,
    fields: [NAME_FIELD, ...fields],
    initial: { ...initial, name: old ?? "" },
    onSubmit: (typed) =>
      withSecrets(project, fields, typed, async (values) => {
        const name = (values.name as string).trim();
        await changeProject(project, (file) => {
          const current = (old && findEntry(file, section, old)) || structuredClone(entry);
          putEntry(file, section, name, applyValues(current, fields, initial, values), old);
          if (old && old !== name) onRename?.(file, name);
        });
        onSaved?.(name);
      }),
  });
}

export function confirmRemoval(project: string, section: EntryForm["section"], name: string): void {
  confirmThen({
    title: `Delete ${name}?`,
    action: "Delete",
    children: <p>It keeps working until you deploy.</p>,
    onSubmit: () => changeProject(project, (file) => removeEntry(file, section, name)),
  });
}

interface NewEntryProps {
  label: string;
  types: Record<string, { label: string; icon: LucideIcon }>;
  onChoose(type: string): void;
}

export function NewEntryMenu({ label, types, onChoose }: NewEntryProps): ReactNode {
  const commands = Object.entries(types).map(([type, each]) => ({ ...each, onClick: () => onChoose(type) }));
  return (
    <CommandMenu label={label} commands={commands}>
      <TextButton icon={Plus}>{label}</TextButton>
    </CommandMenu>
  );
}
