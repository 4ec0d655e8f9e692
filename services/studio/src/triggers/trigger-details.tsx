import { KeyRound, Pencil, Play, Trash2 } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import type { TriggerStatus } from "../../../../shared/api/triggers.ts";
import type { Envelope } from "../../../control/routes/work/run.ts";
import { api, path } from "../api/client.ts";
import { useCan, useSession } from "../api/session.ts";
import { type Entry, listOf, targetName, typeOf } from "../draft/project-file.ts";
import { confirmRemoval } from "../draft/typed-entry.tsx";
import type { Workspace } from "../draft/workspace.ts";
import { blobOf } from "../editor/payload-input.tsx";
import { createKey } from "../settings/keys.tsx";
import { links } from "../ui/address.ts";
import { IconButton, TextButton } from "../ui/buttons.tsx";
import { Code } from "../ui/code.tsx";
import { showForm } from "../ui/form.tsx";
import { count, plural } from "../ui/format.ts";
import { kindOf, TRIGGER_KINDS } from "../ui/kinds.ts";
import { Facts, Panel } from "../ui/page.tsx";
import { Status } from "../ui/pill.tsx";
import { Notice } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { curlLine, type Route } from "./curl.ts";
import { isUnhealthy, PauseButton } from "./health.tsx";
import { editTrigger, scheduleOf, sourceOf } from "./trigger-form.tsx";

function runNow({ project, name, type }: TriggerStatus): void {
  showForm<{ text?: string }>({
    title: `Run ${name} now`,
    action: "Run",
    intro: "It starts a real execution of the deployed trigger.",
    fields: type === "schedule" ? [] : [{ key: "text", label: "Payload", kind: "lines" }],
    async onSubmit({ text = "" }) {
      const { _metadata } = await api<Envelope>(path`/projects/${project}/triggers/${name}/run`, {
        body: blobOf({ text, file: null }),
      });
      navigate(links.execution(_metadata.executionId));
    },
  });
}

function Health({ status, canEdit }: { status: TriggerStatus; canEdit: boolean }): ReactNode {
  const { project, name, health, reason, backlog, lag, lastFiring, lastError, skipped } = status;
  return (
    <Panel
      title="Health"
      actions={
        <Link className="link" href={links.executions({ project, trigger: name })}>
          Executions
        </Link>
      }
    >
      {reason && <Notice tone={isUnhealthy(status) ? "bad" : "info"}>{reason}</Notice>}
      <Facts
        facts={{
          State: <Status status={health} />,
          Backlog: plural(backlog, "execution"),
          Lag: lag !== null && plural(lag, "message"),
          "Skipped runs": skipped > 0 && count(skipped),
          "Last run": lastFiring ? (
            <Link href={links.execution(lastFiring.executionId)}>
              <Time at={lastFiring.at} relative />
            </Link>
          ) : (
            "None"
          ),
          "Last error": lastError && (
            <>
              <div>
                {lastError.executionId ? (
                  <Link className="link" href={links.execution(lastError.executionId)}>
                    {lastError.message}
                  </Link>
                ) : (
                  lastError.message
                )}
              </div>
              <Time at={lastError.at} relative />
            </>
          ),
        }}
      />
      {canEdit && (
        <div>
          <TextButton icon={Play} onClick={() => runNow(status)}>
            Run now
          </TextButton>
        </div>
      )}
    </Panel>
  );
}

function Call({ project, name, route }: { project: string; name: string; route: Route }): ReactNode {
  const { gatewayUrl } = useSession();
  const offersKey = useCan()("owner", project) && route.auth === "key";
  return (
    <Panel
      title="Call it"
      actions={
        offersKey && (
          <TextButton icon={KeyRound} onClick={() => createKey([project], [name])}>
            Create a key
          </TextButton>
        )
      }
    >
      <Code label="curl line" text={curlLine(gatewayUrl ?? `http://${location.hostname}:7400`, route)} />
    </Panel>
  );
}

interface Props {
  workspace: Workspace;
  name: string;
  entry: Entry;
  status?: TriggerStatus;
}

export function TriggerDetails({ workspace, name, entry, status }: Props): ReactNode {
  const { project, head, canEdit } = workspace;
  const route = head.definition.triggers.find((each) => each.name === name && each.type === "http");
  const actions = canEdit && (
    <>
      {status && <PauseButton status={status} />}
      <IconButton label={`Edit ${name}`} icon={Pencil} onClick={() => editTrigger(workspace, entry, name)} />
      <IconButton label={`Delete ${name}`} icon={Trash2} onClick={() => confirmRemoval(project, "triggers", name)} />
    </>
  );
  const starts = listOf(entry.processes)
    .map(targetName)
    .map((process, index) => (
      <Fragment key={process}>
        {index > 0 && ", "}
        <Link className="link" href={links.process(project, process)}>
          {process}
        </Link>
      </Fragment>
    ));
  return (
    <aside aria-label="Trigger">
      <Panel title={name} actions={actions}>
        <Facts
          facts={{
            Type: kindOf(TRIGGER_KINDS, typeOf(entry)).label,
            "Listens to": <span className="mono">{sourceOf(entry)}</span>,
            Starts: starts,
          }}
        />
        {typeOf(entry) === "schedule" && scheduleOf(entry)}
        {!status && <Notice tone="warn">It starts with your next deploy.</Notice>}
      </Panel>
      {route && <Call project={project} name={name} route={route as unknown as Route} />}
      {status && <Health status={status} canEdit={canEdit} />}
    </aside>
  );
}
