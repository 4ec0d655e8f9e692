import { KeyRound, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { ApiKey } from "../../../../shared/access/api-key.ts";
import { api, path } from "../api/client.ts";
import { useAll, useProjects } from "../api/queries.ts";
import { IconButton, TextButton } from "../ui/buttons.tsx";
import { Code } from "../ui/code.tsx";
import { confirmThen, Dialog, showDialog } from "../ui/dialog.tsx";
import { showForm } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

const USES = [
  { value: "routes", label: "HTTP routes" },
  { value: "viewer", label: "The control API, as a viewer" },
  { value: "developer", label: "The control API, as a developer" },
];

export function createKey(projects: string[], routes: string[] = []): void {
  showForm<Record<"name" | "project" | "use" | "expiresIn", string> & { routes: string[] }>({
    title: "New API key",
    action: "Create",
    initial: { routes },
    fields: [
      { key: "name", label: "Name", required: true, placeholder: "What it is for" },
      { key: "project", label: "Project", options: projects, preset: projects[0], half: true },
      { key: "expiresIn", label: "Expires in", placeholder: "Never, or such as 90d", half: true },
      { key: "use", label: "Opens", options: USES, preset: "routes" },
      {
        key: "routes",
        label: "Only these triggers",
        kind: "list",
        hint: "If empty, all of the project's routes",
        when: ({ use }) => use === "routes",
      },
    ],
    async onSubmit({ name, project, use, expiresIn, ...chosen }) {
      const opens = use === "routes" ? { routes: chosen.routes.length > 0 ? chosen.routes : undefined } : { role: use };
      const { token } = await api<{ token: string }>(path`/projects/${project}/keys`, {
        body: { name, expiresIn: expiresIn || undefined, ...opens },
      });
      showDialog(
        <Dialog title={`Key ${name}`} width={560}>
          <p>Copy it now. It is not shown again.</p>
          <Code label="Key" text={token} />
        </Dialog>,
      );
    },
  });
}

const revoke = ({ id, name }: ApiKey): void =>
  confirmThen({
    title: `Revoke ${name}?`,
    action: "Revoke",
    children: <p>Whoever uses it is refused at once.</p>,
    onSubmit: () => api(path`/keys/${id}`, { method: "DELETE" }),
  });

export function Keys({ project }: { project: string }): ReactNode {
  const keys = useAll<ApiKey>("/keys", { project });
  const owned =
    useProjects()
      .data?.filter(({ role }) => role === "owner")
      .map(({ name }) => name) ?? [];
  return (
    <Card
      title="API keys"
      actions={
        <TextButton icon={Plus} disabled={owned.length === 0} onClick={() => createKey(project ? [project] : owned)}>
          New key
        </TextButton>
      }
    >
      <Loaded query={keys}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty icon={KeyRound} title="No API keys">
                A key opens a project's routes, or lets CI deploy it.
              </Empty>
            }
            columns={[
              ["Name", ({ name }) => <span className="strong">{name}</span>],
              ["Key", ({ start }) => <span className="mono muted">{start}…</span>],
              ["Project", (row) => row.project],
              [
                "Opens",
                ({ role, routes }) =>
                  role ? <Pill tone="accent">Control API: {role}</Pill> : (routes?.join(", ") ?? "All routes"),
                "fill",
              ],
              ["Created by", ({ createdBy }) => createdBy],
              ["Created", ({ createdAt }) => <Time at={createdAt} relative />],
              [
                "Expires",
                ({ expiresAt }) =>
                  expiresAt && Date.parse(expiresAt) < Date.now() ? (
                    <Pill tone="bad">Expired</Pill>
                  ) : (
                    <Time at={expiresAt} relative />
                  ),
              ],
              [
                "(Revoke)",
                (row) => <IconButton label={`Revoke ${row.name}`} icon={Trash2} onClick={() => revoke(row)} />,
                "tight",
              ],
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
