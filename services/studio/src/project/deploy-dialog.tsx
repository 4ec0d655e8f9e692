import { TextInput } from "@mantine/core";
import { createPatch } from "diff";
import { type ReactNode, useMemo, useState } from "react";
import type { Deployment } from "../../../../shared/api/releases.ts";
import { formatDiagnostic } from "../../../../shared/build/diagnostic.ts";
import { api, path } from "../api/client.ts";
import { notify } from "../api/queries.ts";
import { type Edit, readEdits, writeEdits } from "../draft/store.ts";
import { bodyOf, type Head, readHead, useCheck } from "../draft/workspace.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Changes, Patches } from "./diff.tsx";

export function DeployDialog({ head, edits }: { head: Head; edits: Edit[] }): ReactNode {
  const { project } = head;
  const [message, setMessage] = useState("");
  const check = useCheck(head, edits);
  const patches = useMemo(
    () => edits.map(({ path, was, text }) => ({ path, patch: createPatch(path, was ?? "", text ?? "") })),
    [edits],
  );

  async function deploy(): Promise<void> {
    const { revision } = await api<Deployment>(path`/projects/${project}/edits`, {
      body: { ...bodyOf(head, edits), message },
    });
    // Until the new revision is loaded, dropping the edits would show the old text.
    await readHead(project).catch(() => {});
    const isDeployed = (edit: Edit): boolean =>
      edits.some(({ path, text }) => path === edit.path && text === edit.text);
    writeEdits(
      project,
      readEdits(project).filter((edit) => !isDeployed(edit)),
    );
    notify(`Revision ${revision} is live`);
  }

  return (
    <Dialog
      title={`Deploy ${project}`}
      action="Deploy"
      width={820}
      dirty={message !== ""}
      disabled={!check.data?.deployment}
      onSubmit={deploy}
    >
      <TextInput
        label="Comment"
        placeholder="What changed, and why"
        maxLength={2000}
        data-autofocus
        value={message}
        onChange={({ target }) => setMessage(target.value)}
      />
      <Loaded query={check}>
        {({ diagnostics, deployment }) =>
          deployment ? (
            <>
              <Changes changes={deployment.changes} />
              {deployment.notes.map((note) => (
                <Notice key={note} tone="info">
                  {note}
                </Notice>
              ))}
            </>
          ) : (
            <Notice tone="bad">{diagnostics.map(formatDiagnostic).join("\n")}</Notice>
          )
        }
      </Loaded>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section className="column review" aria-label="Changed files" tabIndex={0}>
        <Patches patches={patches} />
      </section>
      <p className="muted">
        <code className="mono">logicrail pull</code> brings deployed edits into a folder, and so into git.
      </p>
    </Dialog>
  );
}
