import { Zap } from "lucide-react";
import type { ReactNode } from "react";
import type { TriggerStatus } from "../../../../shared/api/triggers.ts";
import { LIVE_MS, useAll } from "../api/queries.ts";
import { links, useParams } from "../ui/address.ts";
import { ChoiceFilter, ProjectFilter } from "../ui/filters.tsx";
import { count } from "../ui/format.ts";
import { TRIGGER_KINDS } from "../ui/kinds.ts";
import { Named } from "../ui/named.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Status } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { PauseButton } from "./health.tsx";

const TYPES = Object.entries(TRIGGER_KINDS).map(([value, { label }]) => ({ value, label }));

const hrefOf = ({ project, name }: TriggerStatus): string => links.trigger(project, name);

export default function AllTriggers(): ReactNode {
  const { project, type } = useParams();
  const triggers = useAll<TriggerStatus>("/triggers", { project, type }, { refetchInterval: LIVE_MS });
  return (
    <Page
      title="Triggers"
      actions={
        <>
          <ProjectFilter />
          <ChoiceFilter name="type" label="Type" all="All types" options={TYPES} />
        </>
      }
    >
      <div className="page-body">
        <Card>
          <Loaded query={triggers}>
            {(rows) => (
              <Table
                rows={rows}
                keyOf={({ id }) => id}
                hrefOf={hrefOf}
                empty={
                  <Empty icon={Zap} title="No triggers">
                    A trigger starts data processes. Add one on a project's Triggers tab.
                  </Empty>
                }
                columns={[
                  ["Trigger", (row) => <Named kind={TRIGGER_KINDS[row.type]} name={row.name} href={hrefOf(row)} />],
                  ["Project", (row) => row.project],
                  [
                    "Listens to",
                    ({ source }) => (
                      <span className="mono" title={source}>
                        {source}
                      </span>
                    ),
                    "fill",
                  ],
                  [
                    "Health",
                    ({ health, reason }) => (
                      <span className="row">
                        <Status status={health} />
                        <span className="muted clip" title={reason ?? ""}>
                          {reason}
                        </span>
                      </span>
                    ),
                  ],
                  ["Backlog", ({ backlog }) => count(backlog), "number"],
                  ["Lag", ({ lag }) => (lag === null ? "–" : count(lag)), "number"],
                  ["Last run", ({ lastFiring }) => <Time at={lastFiring?.at} relative />, "number"],
                  ["Next run", ({ next, paused }) => <Time at={paused ? null : next[0]} relative />, "number"],
                  ["(Pause)", (row) => <PauseButton status={row} />, "tight"],
                ]}
              />
            )}
          </Loaded>
        </Card>
      </div>
    </Page>
  );
}
