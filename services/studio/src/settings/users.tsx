import { KeyRound, Plus, Shield, Trash2, UserRound } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { User } from "../../../../shared/api/access.ts";
import { api, path } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import { links } from "../ui/address.ts";
import { CommandMenu, TextButton } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { type Field, showForm } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

const PASSWORD: Field = {
  key: "password",
  label: "Password",
  kind: "password",
  required: true,
  hint: "At least 8 characters",
};
const ADMINISTRATOR: Field = {
  key: "administrator",
  label: "Administrator",
  kind: "switch",
  hint: "May do everything, in every project",
};

const createUser = (): void =>
  showForm({
    title: "New user",
    action: "Create",
    fields: [{ key: "name", label: "Name", required: true }, PASSWORD, ADMINISTRATOR],
    onSubmit: (body) => api("/users", { body }),
  });

function UserMenu({ user: { name, administrator } }: { user: User }): ReactNode {
  const route = path`/users/${name}`;
  const edit = (field: Field, intro?: string) => (): void =>
    showForm({
      title: name,
      action: "Save",
      intro,
      fields: [field],
      initial: { administrator },
      onSubmit: (body) => api(route, { method: "PATCH", body }),
    });
  const remove = (): void =>
    confirmThen({
      title: `Delete ${name}?`,
      action: "Delete",
      children: <p>Their sessions end at once.</p>,
      onSubmit: () => api(route, { method: "DELETE" }),
    });
  return (
    <CommandMenu
      label={`Actions for ${name}`}
      commands={[
        { label: "Set password", icon: KeyRound, onClick: edit(PASSWORD, "Their sessions will end.") },
        { label: "Administrator rights", icon: Shield, onClick: edit(ADMINISTRATOR) },
        { label: "Delete", icon: Trash2, danger: true, onClick: remove },
      ]}
    />
  );
}

export function Users(): ReactNode {
  return (
    <Card
      title="Users"
      actions={
        <TextButton icon={Plus} onClick={createUser}>
          New user
        </TextButton>
      }
    >
      <Loaded query={useAll<User>("/users")}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ name }) => name}
            empty={
              <Empty icon={UserRound} title="No users">
                You are signed in with the installation's own token. Give each person a user, and a role in their
                projects.
              </Empty>
            }
            columns={[
              ["Name", ({ name }) => <span className="strong">{name}</span>],
              [
                "Roles",
                ({ administrator, grants }) => (
                  <span className="row">
                    {administrator && (
                      <Pill tone="accent" icon={Shield}>
                        Administrator
                      </Pill>
                    )}
                    {grants.map(({ project, role }) => (
                      <Link key={project} href={links.settings("roles", project)}>
                        <Pill>{`${project}: ${role}`}</Pill>
                      </Link>
                    ))}
                  </span>
                ),
                "fill",
              ],
              ["Created", ({ createdAt }) => <Time at={createdAt} relative />],
              ["(Actions)", (user) => <UserMenu user={user} />, "tight"],
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
