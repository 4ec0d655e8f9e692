import { Select } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type ReactNode, type Ref, useState } from "react";
import { Link } from "wouter";
import type { Envelope } from "../../../control/routes/work/run.ts";
import { api, path } from "../api/client.ts";
import { useSession } from "../api/session.ts";
import { namesOf } from "../draft/project-file.ts";
import { bodyOf, type Workspace } from "../draft/workspace.ts";
import { isOpen, useExecution } from "../executions/actions.tsx";
import { framesOf } from "../executions/frames.ts";
import { Logs, logsOf } from "../executions/logs.tsx";
import { TaskResult } from "../executions/task-result.tsx";
import { here, links, setParams, useParams } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { elapsed } from "../ui/format.ts";
import { Panel } from "../ui/page.tsx";
import { Status } from "../ui/pill.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { blobOf, PayloadInput } from "./payload-input.tsx";

function Outcome({ id, files }: { id: string; files: Workspace["files"] }): ReactNode {
  return (
    <Loaded query={useExecution(id)}>
      {(execution) => {
        const [task] = execution.tasks;
        const frame = framesOf(task?.error?.stack).find(({ file }) => files.has(file));
        const title = (
          <>
            <Status status={task?.status ?? execution.status} />
            {execution.durationMs !== null && <span className="caption">{elapsed(execution.durationMs)}</span>}
          </>
        );
        return (
          <>
            <Panel
              title={title}
              actions={
                <Link className="link" href={links.execution(id)}>
                  Open execution
                </Link>
              }
            >
              {task?.error && (
                <Notice tone="bad">
                  {task.error.name}: {task.error.message.slice(0, 2000)}
                  {frame && (
                    <Link className="link mono" href={here({ ...frame })}>{`\n${frame.file}:${frame.line}`}</Link>
                  )}
                </Notice>
              )}
              {task && !isOpen(task) && <TaskResult task={task} />}
            </Panel>
            <Panel title="Logs">
              <Logs lines={logsOf(execution)} compact />
            </Panel>
          </>
        );
      }}
    </Loaded>
  );
}

export function RunPanel({
  ref,
  workspace,
  process,
}: {
  ref: Ref<HTMLFormElement>;
  workspace: Workspace;
  process: string;
}): ReactNode {
  const { project, head, edits, files, file: spec = {} } = workspace;
  const { run: id } = useParams();
  const key = `logicrail.payload/${useSession().name}/${project}/${process}`;
  const [text, setText] = useSessionStorage({ key, defaultValue: "", getInitialValueInEffect: false });
  const [file, setFile] = useState<File | null>(null);
  const run = useMutation({
    async mutationFn() {
      const base = path`/projects/${project}`;
      const draft =
        edits.length > 0 ? await api<{ revision: number }>(`${base}/drafts`, { body: bodyOf(head, edits) }) : head;
      const query = { revision: draft.revision, wait: "1s" };
      return api<Envelope>(base + path`/processes/${process}/run`, { query, body: blobOf({ text, file }) });
    },
  });

  return (
    <aside aria-label="Run">
      <form
        ref={ref}
        onSubmit={(event) => {
          event.preventDefault();
          if (!run.isPending)
            run.mutate(undefined, { onSuccess: ({ _metadata }) => setParams({ run: _metadata.executionId }, true) });
        }}
      >
        <Panel title="Try it" actions={<span className="caption">Ctrl+Enter</span>}>
          <Select
            size="xs"
            aria-label="Data process"
            searchable
            limit={100}
            allowDeselect={false}
            data={namesOf(spec, "processes")}
            value={process}
            onChange={(name) => setParams({ process: name ?? "", run: "" })}
          />
          <PayloadInput text={text} file={file} onText={setText} onFile={setFile} />
          <TextButton type="submit" primary icon={Play} loading={run.isPending}>
            {edits.length > 0 ? "Run draft" : "Run"}
          </TextButton>
          <p className="caption">It uses the real agents, and stores its events.</p>
          {run.error && <Notice tone="bad">{run.error.message}</Notice>}
        </Panel>
      </form>
      {id && !run.error && <Outcome id={id} files={files} />}
    </aside>
  );
}
