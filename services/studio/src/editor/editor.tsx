import { useHotkeys } from "@mantine/hooks";
import { CircleX, FileQuestion, LockOpen, Trash2, Undo2 } from "lucide-react";
import { lazy, type ReactNode, Suspense, useRef, useState } from "react";
import { Link } from "wouter";
import { PROJECT_FILE } from "../../../../shared/project/diagnostic.ts";
import { notify } from "../api/queries.ts";
import { chainOf, entriesOf, logicPath } from "../draft/project-file.ts";
import { liveText, type Workspace, writeFile } from "../draft/workspace.ts";
import { here, setParams, useParams } from "../ui/address.ts";
import { IconButton, TextButton } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { Empty, Loading, Notice } from "../ui/states.tsx";
import "./editor.css";
import { Files } from "./files.tsx";
import { RunPanel } from "./run-panel.tsx";

const CodeEditor = lazy(() => import("./code-editor.tsx"));

function FileActions({ workspace: { head, edits }, path }: { workspace: Workspace; path: string }): ReactNode {
  const replace = (action: string, warning: string, text: string | null) => (): void =>
    confirmThen({
      title: `${action} ${path}?`,
      action,
      children: <p>{warning}</p>,
      onSubmit() {
        writeFile(head, path, text);
        if (text === null) setParams({ file: "", line: "" });
      },
    });
  return (
    <>
      {edits.some((edit) => edit.path === path) && (
        <IconButton
          label="Revert file"
          icon={Undo2}
          onClick={replace("Revert", "Your edits to this file will be lost.", liveText(head, path))}
        />
      )}
      {path !== PROJECT_FILE && (
        <IconButton
          label="Delete file"
          icon={Trash2}
          onClick={replace("Delete", "Earlier revisions keep it, but not your edits.", null)}
        />
      )}
    </>
  );
}

function Problems({ workspace: { diagnostics } }: { workspace: Workspace }): ReactNode {
  if (diagnostics.length === 0) return null;
  return (
    <section className="problems choices" aria-label="Problems">
      {diagnostics.map(({ file, line, column, message }) => (
        <Link key={`${file}:${line}:${column}:${message}`} href={here({ file, line })} data-tone="bad">
          <CircleX className="toned" />
          <span>{message}</span>
          <span className="mono muted end">{`${file}:${line}`}</span>
        </Link>
      ))}
    </section>
  );
}

export default function Editor({ workspace }: { workspace: Workspace }): ReactNode {
  const { head, files, file = {}, edits, canEdit } = workspace;
  const params = useParams();
  const processes = entriesOf(file, "processes").map(([name, entry]) => ({
    name,
    paths: chainOf(entry).map(logicPath),
  }));
  // It must not move on to another file while the project file is being typed.
  const [firstPath] = useState(
    () => processes.flatMap(({ paths }) => paths).find((each) => files.has(each)) ?? PROJECT_FILE,
  );
  const path = params.file ?? (files.has(firstPath) ? firstPath : PROJECT_FILE);
  const process =
    processes.find(({ name }) => name === params.process) ??
    processes.find(({ paths }) => paths.includes(path)) ??
    processes[0];
  const [unlocked, setUnlocked] = useState<string[]>([]);
  const isLocked =
    head.files.get(path)?.origin === "cli" && !unlocked.includes(path) && !edits.some((edit) => edit.path === path);
  const runForm = useRef<HTMLFormElement>(null);
  const run = (): void => runForm.current?.requestSubmit();
  useHotkeys(
    [
      ["mod+S", () => notify("Your draft is kept in this browser as you type. Deploy makes it live.")],
      ["mod+Enter", run],
    ],
    [],
    true,
  );

  return (
    <div className="split">
      <Files workspace={workspace} current={path} />
      <div className="editor">
        <header className="row">
          <h2 className="mono clip">{path}</h2>
          <div className="row end">
            {canEdit && !isLocked && files.has(path) && <FileActions workspace={workspace} path={path} />}
          </div>
        </header>
        {canEdit && isLocked && (
          <div className="banners">
            <Notice
              tone="info"
              action={
                <TextButton icon={LockOpen} onClick={() => setUnlocked([...unlocked, path])}>
                  Edit anyway
                </TextButton>
              }
            >
              Read-only: deployed from the CLI. An edit here stops that folder's next deploy until it pulls.
            </Notice>
          </div>
        )}
        {files.has(path) ? (
          <Suspense fallback={<Loading />}>
            <CodeEditor
              workspace={workspace}
              path={path}
              line={Number(params.line) || undefined}
              readOnly={isLocked || !canEdit}
              onRun={run}
            />
          </Suspense>
        ) : (
          <Empty icon={FileQuestion} title="There is no such file" />
        )}
        <Problems workspace={workspace} />
      </div>
      {canEdit && process && <RunPanel ref={runForm} workspace={workspace} process={process.name} />}
    </div>
  );
}
