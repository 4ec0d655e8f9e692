import { keepPreviousData } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import type { AuditEntry } from "../../../../shared/api/access.ts";
import type { List } from "../../../../shared/api/list.ts";
import { useApi } from "../api/queries.ts";
import { useParams } from "../ui/address.ts";
import { ChoiceFilter, TextFilter } from "../ui/filters.tsx";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Pager, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

const KINDS = ["project", "execution", "trigger", "secret", "key", "user", "member", "session", "agent"];

function detailsOf({ target, revision, details }: AuditEntry): string {
  const pairs = Object.entries({ revision, ...details }).filter(([, value]) => value !== undefined);
  return [
    target,
    ...pairs.map(([name, value]) => `${name}=${typeof value === "object" ? JSON.stringify(value) : value}`),
  ]
    .filter(Boolean)
    .join(" ");
}

export function Audit({ project }: { project: string }): ReactNode {
  const { actor, action, cursor } = useParams();
  const log = useApi<List<AuditEntry>>(
    "/audit",
    { project, actor, action, cursor },
    { placeholderData: keepPreviousData },
  );
  return (
    <Card
      title="Audit log"
      actions={
        <>
          <TextFilter name="actor" label="Who" />
          <ChoiceFilter name="action" label="Action" all="All actions" options={KINDS} />
        </>
      }
    >
      <Loaded query={log}>
        {(list) => (
          <>
            <Table
              rows={list.items}
              keyOf={({ id }) => id}
              empty={<Empty icon={ScrollText} title="No entry matches" />}
              columns={[
                ["Time", ({ at }) => <Time at={at} />, "tight"],
                ["Who", (row) => <span className="strong">{row.actor}</span>, "tight"],
                ["Action", (row) => <span className="mono">{row.action}</span>, "tight"],
                ["Project", (row) => row.project, "tight"],
                [
                  "Details",
                  (row) => (
                    <span className="muted" title={detailsOf(row)}>
                      {detailsOf(row)}
                    </span>
                  ),
                  "fill",
                ],
                ["Address", ({ address }) => <span className="mono muted">{address}</span>, "tight"],
              ]}
            />
            <Pager list={list} noun="entry" nouns="entries" />
          </>
        )}
      </Loaded>
    </Card>
  );
}
