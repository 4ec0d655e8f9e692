import { Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, path } from "../api/client.ts";
import { hasStatus } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { writeEdits } from "../draft/store.ts";
import { links } from "../ui/address.ts";
import { CommandMenu } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { showForm } from "../ui/form.tsx";

const NAME = [{ key: "name", label: "Name", required: true }];

/** The name goes into a path before the server can judge it. */
function nameOf(typed: string): string {
  const name = typed.trim().normalize();
  if (/^\.{0,2}$/.test(name)) throw new Error("A name needs a letter or a digit.");
  return name;
}

const explainTaken =
  (name: string) =>
  (error: Error): never => {
    throw hasStatus(error, 409) ? new Error(`There is a project "${name}" already.`) : error;
  };

export function createProject(): void {
  showForm<{ name: string }>({
    title: "New project",
    action: "Create",
    fields: NAME,
    async onSubmit(values) {
      const name = nameOf(values.name);
      const scalar = /^[a-z][\w-]{5,}$/i.test(name) ? name : JSON.stringify(name);
      const files = [{ path: "logicrail.yaml", text: `project: ${scalar}\n\nprocesses: {}\n` }];
      await api(path`/projects/${name}/edits`, {
        body: { baseRevision: 0, files, message: "Create the project" },
      }).catch(explainTaken(name));
      navigate(links.project(name));
    },
  });
}

function rename(project: string): void {
  showForm<{ name: string }>({
    title: `Rename ${project}`,
    action: "Rename",
    intro: `This deploys its files as a new project and deletes this one. History, revisions, secrets, keys and roles stay with "${project}". Triggers begin as new ones, so a Kafka trigger with no group of its own reads its topic again.`,
    fields: NAME,
    initial: { name: project },
    async onSubmit(values) {
      const name = nameOf(values.name);
      if (name === project) return;
      await (await import("./rename-project.ts")).renameProject(project, name).catch(explainTaken(name));
      navigate(links.project(name));
    },
  });
}

function remove(project: string): void {
  confirmThen({
    title: `Delete ${project}?`,
    action: "Delete",
    children: (
      <p>
        Its triggers stop at once, and your draft is discarded. Its revisions, history, secrets and keys stay, so it can
        be restored from its address.
      </p>
    ),
    async onSubmit() {
      await api(path`/projects/${project}`, { method: "DELETE" });
      writeEdits(project, []);
      navigate("/projects");
    },
  });
}

export function ProjectMenu({ project }: { project: string }): ReactNode {
  if (!useCan()("owner", project)) return null;
  return (
    <CommandMenu
      label={`Actions for project ${project}`}
      commands={[
        { label: "Rename project", icon: Pencil, onClick: () => rename(project) },
        { label: "Delete project", icon: Trash2, danger: true, onClick: () => remove(project) },
      ]}
    />
  );
}
