import type { Deployment } from "../../../../shared/api/releases.ts";
import { PROJECT_FILE } from "../../../../shared/project/diagnostic.ts";
import { api, path } from "../api/client.ts";
import type { ProjectFile } from "../draft/project-file.ts";
import { rewrite } from "../draft/rewrite.ts";
import { readEdits } from "../draft/store.ts";
import { liveText, readHead } from "../draft/workspace.ts";

/** Two projects cannot share a route, so the copy gets its triggers only after the original has gone. */
export async function renameProject(from: string, to: string): Promise<void> {
  if (readEdits(from).length > 0) throw new Error("Deploy or discard your draft first.");
  const head = await readHead(from);
  const own = Array.from(head.files, ([file, { text }]) => ({ path: file, text })).filter(
    (file) => file.path !== PROJECT_FILE,
  );
  if ([...head.files.values()].some(({ origin }) => origin === "cli"))
    throw new Error(
      `It is deployed from a folder. Change \`project\` in its ${PROJECT_FILE}, undeploy it and deploy it again.`,
    );

  const [original, copy] = [path`/projects/${from}`, path`/projects/${to}`];
  function deploy(baseRevision: number, change: ProjectFile): Promise<Deployment> {
    const text = rewrite<ProjectFile>(liveText(head, PROJECT_FILE) ?? "", (file) =>
      Object.assign(file, { project: to }, change),
    );
    return api(`${copy}/edits`, {
      body: { baseRevision, files: [...own, { path: PROJECT_FILE, text }], message: `Renamed from ${from}` },
    });
  }

  const { revision } = await deploy(0, { triggers: undefined });
  try {
    await api(original, { method: "DELETE" });
    await deploy(revision, {}).catch(async (error) => {
      await api(`${original}/rollback`, { body: { revision: head.revision } });
      throw error;
    });
  } catch (error) {
    await api(copy, { method: "DELETE" });
    throw error;
  }
}
