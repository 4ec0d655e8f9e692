import type { ReactNode } from "react";
import { path } from "../api/client.ts";
import { useApi } from "../api/queries.ts";
import type { Workspace } from "../draft/workspace.ts";
import { Code } from "../ui/code.tsx";
import { Dialog, showDialog } from "../ui/dialog.tsx";
import { Loaded } from "../ui/states.tsx";

function LibrarySource({ name, revision }: { name: string; revision?: number }): ReactNode {
  const source = useApi<{ path: string; text: string; revision: number }>(path`/library/${name}`, { revision });
  return (
    <Dialog title={name} width={860}>
      <Loaded query={source}>
        {(found) => (
          <>
            <p className="muted">
              Revision {found.revision} of {found.path}, which the project that publishes it can edit.
            </p>
            <Code label="Source" text={found.text} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

/** At the revision that the project is pinned to. */
export function showLibraryLogic({ head }: Workspace, name: string): void {
  const uses = head.definition.processes.flatMap(({ logic, aggregator }) => [...logic, aggregator]);
  showDialog(
    <LibrarySource name={name} revision={uses.find((each) => each?.file === null && each.name === name)?.revision} />,
  );
}
