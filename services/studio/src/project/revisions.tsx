import { Select } from "@mantine/core";
import { Equal, History } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { List } from "../../../../shared/api/list.ts";
import type { Comparison, Deployment, Revision } from "../../../../shared/api/releases.ts";
import { api, path } from "../api/client.ts";
import { LIVE_MS, notify, useApi } from "../api/queries.ts";
import type { Workspace } from "../draft/workspace.ts";
import { here, setParams, useParams } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Pager, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { Changes, Patches } from "./diff.tsx";

function rollBack(project: string, revision: number): void {
  confirmThen({
    title: `Roll back to revision ${revision}?`,
    action: "Roll back",
    children: <p>It is deployed again as a new revision. Secrets, keys and data stay as they are.</p>,
    async onSubmit() {
      const result = await api<Deployment>(path`/projects/${project}/rollback`, { body: { revision } });
      setParams({ revision: "", against: "" });
      notify(result.changed ? `Revision ${result.revision} is live` : "The live revision is the same already");
    },
  });
}

export function Revisions({ workspace: { project, head, canEdit } }: { workspace: Workspace }): ReactNode {
  const { cursor, ...params } = useParams();
  const chosen = Number(params.revision ?? head.revision);
  const against = params.against ?? String(chosen - 1);
  const list = useApi<List<Revision & { live: boolean }>>(
    path`/projects/${project}/revisions`,
    { cursor },
    { refetchInterval: LIVE_MS },
  );
  const diff = useApi<Comparison>(path`/projects/${project}/diff`, { from: against, to: chosen });
  const hrefOf = ({ revision }: { revision: number }): string => here({ revision, against: "", cursor });
  const others = Array.from({ length: head.revision + 1 }, (_, number) => ({
    value: String(number),
    label: number ? `revision ${number}` : "nothing",
  }));

  return (
    <div className="page-body">
      <div className="columns">
        <Card>
          <Loaded query={list}>
            {(page) => (
              <>
                <Table<Revision & { live: boolean }>
                  rows={page.items}
                  keyOf={({ revision }) => revision}
                  hrefOf={hrefOf}
                  isSelected={({ revision }) => revision === chosen}
                  columns={[
                    [
                      "Revision",
                      (row) => (
                        <span className="row">
                          <Link className="strong" href={hrefOf(row)} aria-label={`Revision ${row.revision}`}>
                            {row.revision}
                          </Link>
                          {row.live && <Pill tone="good">Live</Pill>}
                        </span>
                      ),
                      "tight",
                    ],
                    [
                      "Comment",
                      ({ message, summary }) => (
                        <span title={message || summary}>{message || <span className="muted">{summary}</span>}</span>
                      ),
                      "fill",
                    ],
                    [
                      "By",
                      ({ author, origin, commit }) => (
                        <>
                          <span title={`From ${origin === "cli" ? "the CLI" : "Studio"}`}>{author}</span>{" "}
                          <span className="mono muted">{commit?.slice(0, 7)}</span>
                        </>
                      ),
                      "tight",
                    ],
                    ["Deployed", ({ createdAt }) => <Time at={createdAt} relative />, "tight"],
                  ]}
                />
                <Pager list={page} noun="revision" />
              </>
            )}
          </Loaded>
        </Card>
        <div className="column">
          <div className="row wrap">
            <h2 className="heading">Revision {chosen}</h2>
            <span className="muted">compared with</span>
            <Select
              size="xs"
              w={130}
              aria-label="Compared with"
              searchable
              limit={100}
              allowDeselect={false}
              data={others.reverse()}
              value={against}
              onChange={(value) => setParams({ against: value ?? "", revision: chosen, cursor })}
            />
            {canEdit && chosen !== head.revision && (
              <TextButton className="end" icon={History} onClick={() => rollBack(project, chosen)}>
                Roll back to this
              </TextButton>
            )}
          </div>
          <Loaded query={diff}>
            {({ changes, patches }) =>
              changes.length === 0 ? (
                <Empty icon={Equal} title="Nothing differs" />
              ) : (
                <>
                  <Changes changes={changes} />
                  <Patches patches={patches} />
                </>
              )
            }
          </Loaded>
        </div>
      </div>
    </div>
  );
}
