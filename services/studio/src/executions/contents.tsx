// What an execution received, gave, logged, emitted and started.
import { Download, Radio, Split, Waypoints } from "lucide-react";
import type { ReactNode } from "react";
import type { List } from "../../../../shared/api/list.ts";
import type { ListedEvent } from "../../../control/routes/history/events.ts";
import type { ExecutionList } from "../../../control/routes/history/executions.ts";
import { path, request } from "../api/client.ts";
import { LIVE_MS, useAction, useApi } from "../api/queries.ts";
import { EventTable } from "../discovery/event-table.tsx";
import { here, links, useParams } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { Code } from "../ui/code.tsx";
import { download } from "../ui/download.ts";
import { count, indented, plural } from "../ui/format.ts";
import { Card, Tabs } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Execution, isOpen } from "./actions.tsx";
import { ExecutionTable } from "./execution-table.tsx";
import { Logs, logsOf } from "./logs.tsx";
import { TaskResult } from "./task-result.tsx";

function Payload({ execution: { id, payload } }: { execution: Execution }): ReactNode {
  const save = useAction(async () =>
    download(`payload-${id}`, await (await request(path`/executions/${id}/payload`)).blob()),
  );
  const isText = payload.encoding === "utf8";
  return (
    <div className="panel">
      <div className="row spread">
        <span className="muted">
          {plural(payload.size, "byte")}
          {!isText && ", shown as base64"}
        </span>
        {payload.size > 0 && (
          <TextButton icon={Download} onClick={() => save.mutate()}>
            Download
          </TextButton>
        )}
      </div>
      {payload.size > 0 && <Code label="Payload" text={isText ? indented(payload.data) : payload.data} />}
      <Code label="Fields" text={JSON.stringify(payload.fields, null, 2)} />
    </div>
  );
}

export function Contents({ execution }: { execution: Execution }): ReactNode {
  const { id, status, tasks } = execution;
  const { tab = "result" } = useParams();
  const events = useApi<List<ListedEvent>>(
    "/events",
    { execution: id },
    { refetchInterval: isOpen(execution) && LIVE_MS, version: status },
  );
  const children = useApi<ExecutionList>(
    "/executions",
    { parent: id, from: execution.createdAt },
    { refetchInterval: LIVE_MS },
  );
  const logs = logsOf(execution);
  const tabs = Object.entries({
    Result: 0,
    Payload: 0,
    Logs: logs.length,
    Events: events.data?.total,
    Children: children.data?.total,
  }).map(([name, total]) => ({
    id: name.toLowerCase(),
    label: (
      <>
        {name} {!!total && <span className="caption">{count(total)}</span>}
      </>
    ),
    href: here({ tab: name.toLowerCase() }),
  }));

  return (
    <Card>
      <Tabs label="Contents" current={tab} tabs={tabs} />
      {tab === "result" &&
        tasks.map((task) => (
          <div key={task.id} className="panel">
            {tasks.length > 1 && <h2>{task.process}</h2>}
            <TaskResult task={task} />
          </div>
        ))}
      {tab === "payload" && <Payload execution={execution} />}
      {tab === "logs" && (
        <div className="panel">
          <Logs lines={logs} />
        </div>
      )}
      {tab === "events" && (
        <Loaded query={events}>
          {({ items, total }) => (
            <>
              <EventTable events={items} empty={<Empty icon={Radio} title="It emitted no events" />} />
              <div className="pager row">
                <TextButton icon={Waypoints} href={links.discovery({ execution: id, view: "graph" })}>
                  Open in the graph
                </TextButton>
                {total > items.length && (
                  <TextButton href={links.discovery({ execution: id })}>All {count(total)}</TextButton>
                )}
              </div>
            </>
          )}
        </Loaded>
      )}
      {tab === "children" && (
        <Loaded query={children}>
          {({ items, total }) => (
            <>
              <ExecutionTable executions={items} empty={<Empty icon={Split} title="It started no other execution" />} />
              {total > items.length && (
                <div className="pager">
                  <TextButton href={links.executions({ parent: id })}>All {count(total)}</TextButton>
                </div>
              )}
            </>
          )}
        </Loaded>
      )}
    </Card>
  );
}
