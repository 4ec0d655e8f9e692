import { Pencil, Plus, Trash2, UsersRound } from "lucide-react";
import type { ReactNode } from "react";
import { ROLES, type Role } from "../../../../shared/access/caller.ts";
import type { Member, User } from "../../../../shared/api/access.ts";
import { api, path } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import { useSession } from "../api/session.ts";
import { CommandMenu, TextButton } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { type Field, showForm } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";

const RIGHTS: Record<Role, string> = {
  viewer: "Reads sources, executions and events",
  developer: "Also deploys, runs, replays and sets secrets",
  owner: "Also manages keys and roles, and deletes",
};

const ROLE: Field = { key: "role", label: "Role", options: ROLES, preset: "viewer" };

export function Roles({ project }: { project: string }): ReactNode {
  const base = path`/projects/${project}/members`;
  const members = useAll<Member>(base);
  const users = useAll<User>("/users", {}, { enabled: useSession().administrator }).data?.map(({ name }) => name);
  const give = (member?: Member): void =>
    showForm<{ name?: string; role: Role }>({
      title: member ? `Role of ${member.name}` : `Give a role in ${project}`,
      action: "Save",
      fields: member ? [ROLE] : [{ key: "name", label: "User", kind: "suggest", options: users, required: true }, ROLE],
      initial: member,
      preview: ({ role }) => <p className="muted">{RIGHTS[role]}.</p>,
      onSubmit: ({ name = member?.name ?? "", role }) => api(base + path`/${name}`, { method: "PUT", body: { role } }),
    });
  const remove = ({ name }: Member): void =>
    confirmThen({
      title: `Remove ${name} from ${project}?`,
      action: "Remove",
      children: <p>They lose access at once.</p>,
      onSubmit: () => api(base + path`/${name}`, { method: "DELETE" }),
    });
  return (
    <Card
      title={`Roles in ${project}`}
      actions={
        <TextButton icon={Plus} onClick={() => give()}>
          Give a role
        </TextButton>
      }
    >
      <Loaded query={members}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ name }) => name}
            empty={
              <Empty icon={UsersRound} title="Nobody has a role here">
                Only administrators can see this project.
              </Empty>
            }
            columns={[
              ["User", ({ name }) => <span className="strong">{name}</span>],
              ["Role", ({ role }) => <Pill>{role}</Pill>],
              ["Rights", ({ role }) => <span className="muted">{RIGHTS[role]}</span>, "fill"],
              [
                "(Actions)",
                (row) => (
                  <CommandMenu
                    label={`Actions for ${row.name}`}
                    commands={[
                      { label: "Change role", icon: Pencil, onClick: () => give(row) },
                      { label: "Remove", icon: Trash2, danger: true, onClick: () => remove(row) },
                    ]}
                  />
                ),
                "tight",
              ],
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
