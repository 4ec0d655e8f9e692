import { ArchiveRestore, Compass, FileWarning, FolderX } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import { PROJECT_FILE } from "../../../../shared/project/diagnostic.ts";
import { api, path } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { type Head, useHead, useWorkspace, type Workspace } from "../draft/workspace.ts";
import { ProjectMenu } from "../explorer/project-menu.tsx";
import { Process } from "../process/process.tsx";
import { ProjectTriggers } from "../triggers/project-triggers.tsx";
import { links } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { Page, Tabs } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded, Loading } from "../ui/states.tsx";
import { ProjectAgents } from "./agents.tsx";
import { DraftActions, DraftNotices } from "./draft-bar.tsx";
import { Processes } from "./processes.tsx";
import { Revisions } from "./revisions.tsx";

const Editor = lazy(() => import("../editor/editor.tsx"));

const TABS = {
  processes: "Data processes",
  editor: "Editor",
  triggers: "Triggers",
  agents: "Agents",
  revisions: "Revisions",
};
const EXPLORER: [string, string] = ["Explorer", "/projects"];

interface Place {
  tab?: string;
  process?: string;
}

function Content({ workspace, tab, process }: Place & { workspace: Workspace }): ReactNode {
  const { project, file } = workspace;
  if (tab === "editor") return <Editor workspace={workspace} />;
  if (tab === "revisions") return <Revisions workspace={workspace} />;
  if (!file) {
    const open = <TextButton href={links.editor(project, { file: PROJECT_FILE })}>Open it in the editor</TextButton>;
    return (
      <Empty icon={FileWarning} title={`${PROJECT_FILE} cannot be read`} action={open}>
        {workspace.diagnostics[0]?.message}
      </Empty>
    );
  }
  const props = { workspace, file };
  if (tab === "triggers") return <ProjectTriggers {...props} />;
  if (tab === "agents") return <ProjectAgents {...props} />;
  if (tab !== "processes") return <Empty icon={Compass} title="There is no such page" />;
  return process ? <Process {...props} name={process} /> : <Processes {...props} />;
}

function Deleted({ project }: { project: string }): ReactNode {
  const restore = useAction(() => api(path`/projects/${project}/rollback`, { body: {} }));
  const button = (
    <TextButton icon={ArchiveRestore} loading={restore.isPending} onClick={() => restore.mutate()}>
      Restore
    </TextButton>
  );
  return (
    <Page title={project} trail={[EXPLORER]}>
      <Empty icon={FolderX} title="This project was deleted" action={button}>
        Its revisions, history, secrets and keys are still there.
      </Empty>
    </Page>
  );
}

function Open({ head, tab = "processes", process }: Place & { head: Head }): ReactNode {
  const workspace = useWorkspace(head);
  const { project } = head;
  return (
    <Page
      title={process ?? project}
      trail={process ? [EXPLORER, [project, links.project(project)]] : [EXPLORER]}
      badges={<Pill>Revision {head.revision}</Pill>}
      actions={
        <>
          <DraftActions workspace={workspace} />
          <ProjectMenu project={project} />
        </>
      }
    >
      <Tabs
        label="Project"
        current={tab}
        tabs={Object.entries(TABS).map(([id, label]) => ({ id, label, href: links.project(project, id) }))}
      />
      <DraftNotices workspace={workspace} />
      <Suspense fallback={<Loading />}>
        <Content workspace={workspace} tab={tab} process={process} />
      </Suspense>
    </Page>
  );
}

export default function Project({ project, ...place }: Place & { project: string }): ReactNode {
  const query = useHead(project);
  if (query.data) return query.data.live ? <Open head={query.data} {...place} /> : <Deleted project={project} />;
  return (
    <Page title={project} trail={[EXPLORER]}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
