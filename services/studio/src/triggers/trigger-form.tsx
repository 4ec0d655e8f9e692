import { lazy, type ReactNode, Suspense } from "react";
import { navigate } from "wouter/use-browser-location";
import { type Entry, listOf, textOf, typeOf } from "../draft/project-file.ts";
import { showEntryForm } from "../draft/typed-entry.tsx";
import type { Workspace } from "../draft/workspace.ts";
import { links } from "../ui/address.ts";
import { kindOf, TRIGGER_KINDS } from "../ui/kinds.ts";
import { triggerFields } from "./trigger-fields.ts";

const Schedule = lazy(() => import("./schedule.tsx"));

export const scheduleOf = (entry: Entry): ReactNode => (
  <Suspense>
    <Schedule entry={entry} />
  </Suspense>
);

/** What a trigger listens to, in a few words. */
export function sourceOf(entry: Entry): string {
  const { method, path, cron, every, topic, match, label, of } = entry;
  const sources: Record<string, string> = {
    http: `${textOf(method).toUpperCase() || "POST"} ${textOf(path)}`,
    schedule: textOf(cron) || `every ${textOf(every)}`,
    kafka: textOf(topic),
    file: listOf(match).join(", ") || "*",
    event: textOf(label) || "any event",
    failure: listOf(of).join(", ") || "any other process",
  };
  return textOf(sources[typeOf(entry)]);
}

export function editTrigger({ project, file = {} }: Workspace, entry: Entry, name?: string): void {
  const type = typeOf(entry);
  showEntryForm({
    project,
    section: "triggers",
    title: name ? `Edit ${name}` : `New trigger: ${kindOf(TRIGGER_KINDS, type).label}`,
    name,
    entry,
    fields: triggerFields(type, file),
    preview: (values) => (
      <>
        {type === "schedule" && scheduleOf(values)}
        {name && values.name !== name && (
          <p className="muted">
            Under a new name it is a new trigger: it is not paused, and has no position in its source.
          </p>
        )}
      </>
    ),
    onSaved: (saved) =>
      location.pathname === links.project(project, "triggers") && navigate(links.trigger(project, saved)),
  });
}
