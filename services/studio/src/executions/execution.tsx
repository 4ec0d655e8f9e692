import { Ban, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { FIRST_DRAFT } from "../../../../shared/model/release.ts";
import type { ExecutionList } from "../../../control/routes/history/executions.ts";
import { useApi } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { links } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { CopyButton } from "../ui/code.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { elapsed, shortId } from "../ui/format.ts";
import { STARTS } from "../ui/kinds.ts";

import { Card, Facts, Page, Panel } from "../ui/page.tsx";
import { Status } from "../ui/pill.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { act, type Execution, isOpen, useExecution } from "./actions.tsx";
import { Contents } from "./contents.tsx";
import { processesOf, RecentExecutions } from "./execution-table.tsx";
import { Failure } from "./failure.tsx";
import { Timeline } from "./timeline.tsx";

function Action({ execution }: { execution: Execution }): ReactNode {
  const { id, project } = execution;
  if (!useCan()("developer", project)) return null;
  const cancel = (): void =>
    confirmThen({
      title: "Cancel this execution?",
      action: "Cancel it",
      children: <p>Its children are cancelled too. What it has done is not undone.</p>,
      onSubmit: () => act("Cancel", id),
    });
  const replay = (): void =>
    confirmThen({
      title: "Replay this execution?",
      action: "Replay",
      danger: false,
      children: (
        <p>
          Its payload runs again on the revision that is live now. Of a failed execution, only the failed tasks run.
        </p>
      ),
      onSubmit: async () => navigate(links.execution((await act("Replay", id)).id)),
    });
  return isOpen(execution) ? (
    <TextButton icon={Ban} onClick={cancel}>
      Cancel
    </TextButton>
  ) : (
    <TextButton icon={RotateCw} onClick={replay}>
      Replay
    </TextButton>
  );
}

function About({ execution }: { execution: Execution }): ReactNode {
  const { id, project, revision, trigger, tasks, key, parentId, replayOf, createdAt, durationMs } = execution;
  const replays =
    useApi<ExecutionList>("/executions", { project, replayOf: id, from: createdAt, limit: 10 }).data?.items ?? [];
  const linkTo = (other: string | null): ReactNode =>
    other && (
      <Link className="link mono" href={links.execution(other)}>
        {shortId(other)}
      </Link>
    );
  const isDirect = trigger.type === "Manual" || trigger.type === "Invoke";
  return (
    <aside aria-label="About this execution">
      <Panel title="Details" actions={<CopyButton text={id} what="id" />}>
        <Facts
          facts={{
            Id: <span className="mono">{id}</span>,
            Project: (
              <Link className="link" href={links.project(project)}>
                {project}
              </Link>
            ),
            Revision:
              revision >= FIRST_DRAFT ? (
                "A draft"
              ) : (
                <Link className="link" href={links.revision(project, revision)}>
                  {revision}
                </Link>
              ),
            Process: tasks.map((task) => (
              <div key={task.id}>
                <Link className="link" href={links.process(project, task.process)}>
                  {task.process}
                </Link>
              </div>
            )),
            Trigger: isDirect ? (
              STARTS[trigger.type].label
            ) : (
              <Link className="link" href={links.trigger(project, trigger.name)}>
                {trigger.name} <span className="muted">{STARTS[trigger.type].label}</span>
              </Link>
            ),
            Key: key,
            Started: <Time at={createdAt} />,
            Duration: durationMs !== null && elapsed(durationMs),
            Parent: linkTo(parentId),
            "Replay of": linkTo(replayOf),
          }}
        />
      </Panel>
      {replays.length > 0 && (
        <Panel title="Replays">
          <RecentExecutions executions={replays} />
        </Panel>
      )}
    </aside>
  );
}

export default function ExecutionPage({ id }: { id: string }): ReactNode {
  const query = useExecution(id);
  const { data } = query;
  return (
    <Page
      title={data ? `${processesOf(data)} · ${shortId(id)}` : "Execution"}
      trail={[["Executions", "/executions"]]}
      badges={data && <Status status={data.status} />}
      actions={data && <Action execution={data} />}
    >
      <Loaded query={query}>
        {(execution) => (
          <div className="split">
            <div className="page-body">
              {execution.tasks.map((task) => (
                <Failure key={task.id} execution={execution} task={task} />
              ))}
              <Card title="Timeline">
                <Timeline execution={execution} />
              </Card>
              <Contents execution={execution} />
            </div>
            <About execution={execution} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
