import { GitMerge, Rocket, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { hasConflictMarks, mergeEdit } from "../draft/merge.ts";
import { isStored, writeEdits } from "../draft/store.ts";
import { liveText, type Workspace } from "../draft/workspace.ts";
import { links } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { confirmThen, showDialog } from "../ui/dialog.tsx";
import { plural } from "../ui/format.ts";
import { Pill } from "../ui/pill.tsx";
import { Notice } from "../ui/states.tsx";
import { DeployDialog } from "./deploy-dialog.tsx";

const pathsOf = (edits: Workspace["edits"]): string => edits.map(({ path }) => path).join(", ");

export function DraftActions({ workspace }: { workspace: Workspace }): ReactNode {
  const { project, head, edits, stale, canEdit, diagnostics } = workspace;
  if (!canEdit) return <Pill>Read-only</Pill>;
  const isBlocked = edits.length === 0 || stale.length > 0 || edits.some(({ text }) => hasConflictMarks(text));
  const discard = (): void =>
    confirmThen({
      title: "Discard your edits?",
      action: "Discard",
      children: <p>This cannot be undone: {pathsOf(edits)}</p>,
      onSubmit: () => writeEdits(project, []),
    });
  return (
    <>
      {diagnostics.length > 0 && <Pill tone="bad">{plural(diagnostics.length, "problem")}</Pill>}
      {edits.length > 0 && <Pill tone="warn">Draft: {plural(edits.length, "file")} changed</Pill>}
      {edits.length > 0 && (
        <TextButton icon={Undo2} onClick={discard}>
          Discard
        </TextButton>
      )}
      <TextButton
        primary
        icon={Rocket}
        disabled={isBlocked}
        onClick={() => showDialog(<DeployDialog head={head} edits={edits} />)}
      >
        Deploy
      </TextButton>
    </>
  );
}

export function DraftNotices({ workspace: { project, head, edits, stale } }: { workspace: Workspace }): ReactNode {
  const conflict = edits.find(({ text }) => hasConflictMarks(text));
  const merge = (): void =>
    writeEdits(
      project,
      edits.map((edit) => (stale.includes(edit) ? mergeEdit(edit, liveText(head, edit.path)) : edit)),
    );
  return (
    <div className="banners">
      {stale.length > 0 && (
        <Notice
          tone="warn"
          action={
            <TextButton icon={GitMerge} onClick={merge}>
              Merge
            </TextButton>
          }
        >
          {head.author} deployed revision {head.revision} while you were editing {pathsOf(stale)}. Merge it into your
          draft to go on.
        </Notice>
      )}
      {conflict && (
        <Notice
          tone="warn"
          action={<TextButton href={links.editor(project, { file: conflict.path })}>Open</TextButton>}
        >
          Both of you changed the same lines of {conflict.path}. Keep what is right, and remove the marks around it.
        </Notice>
      )}
      {!isStored(project) && (
        <Notice tone="bad">The browser has no room to store this draft. Deploy it before you close this tab.</Notice>
      )}
    </div>
  );
}
