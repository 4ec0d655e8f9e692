import { Lock, Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Secret } from "../../../control/routes/secrets.ts";
import { api, path } from "../api/client.ts";
import { readAll, useAll } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { CommandMenu, TextButton } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { type Field, showForm } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

/** A password input would drop the line breaks of a key. */
const VALUE: Field = {
  key: "value",
  label: "Value",
  kind: "lines",
  required: true,
  hint: "It is encrypted, and never shown again.",
};

export function Secrets({ project }: { project: string }): ReactNode {
  const base = path`/projects/${project}/secrets`;
  const secrets = useAll<Secret>(base);
  const canEdit = useCan()("developer", project);

  const set = (old?: string): void =>
    showForm<{ name?: string; value: string }>({
      title: old ? `Replace ${old}` : "New secret",
      action: "Save",
      fields: old ? [VALUE] : [{ key: "name", label: "Name", required: true, placeholder: "DB_URL" }, VALUE],
      async onSubmit({ name = old ?? "", value }) {
        if (!old && (await readAll<Secret>(base)).some((each) => each.name === name.trim()))
          throw new Error(`${name} exists already. Its menu can replace it.`);
        // A line that was copied from a terminal brings its end along.
        await api(base + path`/${name.trim()}`, { method: "PUT", body: { value: value.replace(/^(.*)\n$/, "$1") } });
      },
    });
  const remove = ({ name, usedBy }: Secret): void =>
    confirmThen({
      title: `Delete ${name}?`,
      action: "Delete",
      children: (
        <p>
          {usedBy.length > 0
            ? `These fail until it is set again: ${usedBy.join(", ")}.`
            : "Nothing that is deployed uses it."}
        </p>
      ),
      onSubmit: () => api(base + path`/${name}`, { method: "DELETE" }),
    });

  return (
    <Card
      title={`Secrets of ${project}`}
      actions={
        canEdit && (
          <TextButton icon={Plus} onClick={() => set()}>
            New secret
          </TextButton>
        )
      }
    >
      <Loaded query={secrets}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ name }) => name}
            empty={
              <Empty
                icon={Lock}
                title="No secrets"
              >{`Agents and signed routes name them as \${secret.NAME}. Logic never sees a value.`}</Empty>
            }
            columns={[
              ["Name", ({ name }) => <span className="mono">{name}</span>],
              ["Used by", ({ usedBy }) => <span className="muted">{usedBy.join(", ") || "–"}</span>, "fill"],
              ["Set by", ({ updatedBy }) => updatedBy],
              ["Set", ({ updatedAt }) => <Time at={updatedAt} relative />],
              [
                "(Actions)",
                (row) =>
                  canEdit && (
                    <CommandMenu
                      label={`Actions for ${row.name}`}
                      commands={[
                        { label: "Replace value", icon: Pencil, onClick: () => set(row.name) },
                        { label: "Delete", icon: Trash2, danger: true, onClick: () => remove(row) },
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
