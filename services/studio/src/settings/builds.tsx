import { Hammer } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { List } from "../../../../shared/api/list.ts";
import type { BuildRecord } from "../../../../shared/api/releases.ts";
import { formatDiagnostic } from "../../../../shared/build/diagnostic.ts";
import { path } from "../api/client.ts";
import { useApi } from "../api/queries.ts";
import { links, useParams } from "../ui/address.ts";
import { Code } from "../ui/code.tsx";
import { Dialog, showDialog } from "../ui/dialog.tsx";
import { Card } from "../ui/page.tsx";
import { Status } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Pager, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

function errorsOf({ diagnostics }: BuildRecord): ReactNode {
  const text = diagnostics.map(formatDiagnostic).join("\n");
  const show = (): void =>
    showDialog(
      <Dialog title="Build errors" width={760}>
        <Code label="Errors" text={text} />
      </Dialog>,
    );
  return (
    <button type="button" className="quiet-link mono clip" onClick={show}>
      {text.slice(0, 300)}
    </button>
  );
}

export function Builds({ project }: { project: string }): ReactNode {
  const builds = useApi<List<BuildRecord>>(path`/projects/${project}/builds`, { cursor: useParams().cursor });
  return (
    <Card title={`Builds of ${project}`}>
      <Loaded query={builds}>
        {(list) => (
          <>
            <Table
              rows={list.items}
              keyOf={(_, index) => index}
              empty={<Empty icon={Hammer} title="No builds yet" />}
              columns={[
                ["Status", ({ status }) => <Status status={status} />, "tight"],
                [
                  "Outcome",
                  (row) =>
                    row.revision ? (
                      <Link className="link" href={links.revision(project, row.revision)}>
                        Revision {row.revision}
                      </Link>
                    ) : (
                      errorsOf(row)
                    ),
                  "fill",
                ],
                ["By", ({ author }) => author, "tight"],
                ["From", ({ origin }) => (origin === "cli" ? "CLI" : "Studio"), "tight"],
                ["Time", ({ createdAt }) => <Time at={createdAt} />, "tight"],
              ]}
            />
            <Pager list={list} noun="build" />
          </>
        )}
      </Loaded>
    </Card>
  );
}
