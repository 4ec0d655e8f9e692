import { Zap } from "lucide-react";
import type { ReactNode } from "react";
import type { TriggerStatus } from "../../../../shared/api/triggers.ts";
import { LIVE_MS, useAll } from "../api/queries.ts";
import { type Entry, entriesOf, listOf, namesOf, targetName, typeOf } from "../draft/project-file.ts";
import { NewEntryMenu } from "../draft/typed-entry.tsx";
import type { TabProps } from "../project/processes.tsx";
import { links, useParams } from "../ui/address.ts";
import { kindOf, TRIGGER_KINDS } from "../ui/kinds.ts";
import { Named } from "../ui/named.tsx";
import { Card } from "../ui/page.tsx";
import { Pill, Status } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { TriggerDetails } from "./trigger-details.tsx";
import { editTrigger, sourceOf } from "./trigger-form.tsx";

export function ProjectTriggers({ workspace, file }: TabProps): ReactNode {
  const { project, canEdit } = workspace;
  const query = useAll<TriggerStatus>("/triggers", { project }, { refetchInterval: LIVE_MS });
  const triggers = entriesOf(file, "triggers");
  const { trigger } = useParams();
  const chosen = triggers.find(([name]) => name === trigger) ?? triggers[0];
  const statusOf = ([name, entry]: [string, Entry]): TriggerStatus | undefined =>
    query.data?.find((each) => each.name === name && each.type === typeOf(entry));
  const processes = namesOf(file, "processes");
  const add = (type: string): void =>
    editTrigger(workspace, { type, processes: processes.length === 1 ? processes : [] });

  function healthOf(row: [string, Entry]): ReactNode {
    const status = statusOf(row);
    return status ? <Status status={status.health} /> : <Pill tone="warn">Not deployed</Pill>;
  }

  return (
    <div className="split">
      <div className="page-body">
        <Card
          title="Triggers"
          actions={canEdit && <NewEntryMenu label="New trigger" types={TRIGGER_KINDS} onChoose={add} />}
        >
          <Loaded query={query}>
            {() => (
              <Table
                rows={triggers}
                keyOf={([name]) => name}
                hrefOf={([name]) => links.trigger(project, name)}
                isSelected={(row) => row === chosen}
                empty={
                  <Empty icon={Zap} title="No triggers">
                    A route, a schedule, a Kafka topic, a file, an event or a failure can start data processes.
                  </Empty>
                }
                columns={[
                  [
                    "Name",
                    ([name, entry]) => (
                      <Named
                        kind={kindOf(TRIGGER_KINDS, typeOf(entry))}
                        name={name}
                        href={links.trigger(project, name)}
                      />
                    ),
                    "fill",
                  ],
                  ["Listens to", ([, entry]) => <span className="mono">{sourceOf(entry)}</span>, "fill"],
                  [
                    "Starts",
                    ([, entry]) => <span className="muted">{listOf(entry.processes).map(targetName).join(", ")}</span>,
                    "fill",
                  ],
                  ["Health", healthOf, "tight"],
                ]}
              />
            )}
          </Loaded>
        </Card>
      </div>
      {chosen && query.data && (
        <TriggerDetails workspace={workspace} name={chosen[0]} entry={chosen[1]} status={statusOf(chosen)} />
      )}
    </div>
  );
}
