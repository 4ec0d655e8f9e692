import { FileCode2, FilePlus2, FileSliders, Folder } from "lucide-react";
import { Fragment, memo, type ReactNode } from "react";
import { Link, useSearch } from "wouter";
import { PROJECT_FILE } from "../../../../shared/project/diagnostic.ts";
import { type Workspace, writeFile } from "../draft/workspace.ts";
import { here, setParams } from "../ui/address.ts";
import { IconButton } from "../ui/buttons.tsx";
import { showForm } from "../ui/form.tsx";
import { Panel } from "../ui/page.tsx";

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

function createFile({ head, files }: Workspace): void {
  showForm<{ path: string }>({
    title: "New file",
    action: "Create",
    intro: "For code or JSON that logic imports. Logic itself is added on its data process's page.",
    fields: [{ key: "path", label: "Path", required: true, placeholder: "lib/money.ts" }],
    onSubmit(values) {
      const path = values.path
        .trim()
        .replaceAll("\\", "/")
        .replace(/^(\.?\/)+/, "");
      const isPlain =
        path.length <= 200 &&
        path.split("/").every((part) => /^(?!node_modules$)[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]*$/iu.test(part));
      if (!isPlain) throw new Error("Expected a path inside the project, such as lib/money.ts.");
      if (files.has(path)) throw new Error(`${path} exists already.`);
      writeFile(head, path, "");
      setParams({ file: path, line: "" });
    },
  });
}

type Mark = "has problems" | "edited" | false;

/** Each key press renders the list again. A new `search` means that the link must be made anew. */
const FileLink = memo(
  ({ path, mark, isCurrent }: { path: string; search: string; mark: Mark; isCurrent: boolean }): ReactNode => (
    <Link
      href={here({ file: path, line: "" })}
      title={path}
      data-nested={path.includes("/")}
      aria-current={isCurrent ? "page" : undefined}
    >
      {path === PROJECT_FILE ? <FileSliders className="muted" /> : <FileCode2 className="muted" />}
      <span className="clip">{path.slice(folderOf(path).length)}</span>
      {mark && <i className="dot end" data-tone={mark === "edited" ? "warn" : "bad"} role="img" aria-label={mark} />}
    </Link>
  ),
);

export function Files({ workspace, current }: { workspace: Workspace; current: string }): ReactNode {
  const { files, edits, diagnostics, canEdit } = workspace;
  const search = useSearch();
  const folders = [...Map.groupBy([...files.keys()].sort(), folderOf)].sort(([a], [b]) => (a < b ? -1 : 1));

  function markOf(path: string): Mark {
    if (diagnostics.some(({ file }) => file === path)) return "has problems";
    return edits.some((edit) => edit.path === path) && "edited";
  }

  return (
    <nav className="files" aria-label="Files">
      <Panel
        title="Files"
        actions={canEdit && <IconButton label="New file" icon={FilePlus2} onClick={() => createFile(workspace)} />}
      >
        <div className="choices">
          {folders.map(([folder, paths]) => (
            <Fragment key={folder}>
              {folder && (
                <div className="folder muted">
                  <Folder />
                  <span className="clip">{folder.slice(0, -1)}</span>
                </div>
              )}
              {paths.map((path) => (
                <FileLink key={path} path={path} search={search} mark={markOf(path)} isCurrent={path === current} />
              ))}
            </Fragment>
          ))}
        </div>
      </Panel>
    </nav>
  );
}
