import { Select } from "@mantine/core";
import { Compass, FolderTree } from "lucide-react";
import type { ReactNode } from "react";
import type { Role } from "../../../../shared/access/caller.ts";
import { useProjects } from "../api/queries.ts";
import { useCan, useSession } from "../api/session.ts";
import { links, setParams, useParams } from "../ui/address.ts";
import { ProjectFilter } from "../ui/filters.tsx";
import { Page, Tabs } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Agents } from "./agents.tsx";
import { Audit } from "./audit.tsx";
import { Builds } from "./builds.tsx";
import { Keys } from "./keys.tsx";
import { Roles } from "./roles.tsx";
import { Secrets } from "./secrets.tsx";
import { Users } from "./users.tsx";

interface Section {
  id: string;
  label: string;
  needs: Role | "administrator";
  /** Whether it shows one project, or all unless one is chosen. */
  covers?: "one" | "all";
  View(props: { project: string }): ReactNode;
}

const SECTIONS: Section[] = [
  { id: "agents", label: "Agents", needs: "viewer", covers: "all", View: Agents },
  { id: "secrets", label: "Secrets", needs: "viewer", covers: "one", View: Secrets },
  { id: "keys", label: "API keys", needs: "owner", covers: "all", View: Keys },
  { id: "users", label: "Users", needs: "administrator", View: Users },
  { id: "roles", label: "Roles", needs: "owner", covers: "one", View: Roles },
  { id: "builds", label: "Builds", needs: "viewer", covers: "one", View: Builds },
  { id: "audit", label: "Audit log", needs: "owner", covers: "all", View: Audit },
];

export default function Settings({ section: id }: { section: string }): ReactNode {
  const { administrator, grants } = useSession();
  const can = useCan();
  const params = useParams();
  const projects = useProjects();
  const offered = SECTIONS.filter(
    ({ needs }) => administrator || (needs !== "administrator" && grants.some(({ project }) => can(needs, project))),
  );
  const section = SECTIONS.find((each) => each.id === id);
  const names =
    projects.data
      ?.map(({ name }) => name)
      .filter((name) => can(section?.needs === "owner" ? "owner" : "viewer", name)) ?? [];
  const project = params.project ?? (section?.covers === "one" ? names[0] : "");
  const chooser =
    section?.covers === "all" ? (
      <ProjectFilter />
    ) : (
      section?.covers &&
      project && (
        <Select
          size="xs"
          w={180}
          aria-label="Project"
          allowDeselect={false}
          data={[...new Set([...names, project])]}
          value={project}
          onChange={(name) => setParams({ project: name ?? "" })}
        />
      )
    );

  function content(): ReactNode {
    if (!section) return <Empty icon={Compass} title="There is no such page" />;
    return project === undefined ? (
      <Empty icon={FolderTree} title="This needs a project" />
    ) : (
      <section.View project={project} />
    );
  }

  return (
    <Page title="Settings" actions={chooser}>
      <Tabs
        label="Settings"
        current={id}
        tabs={offered.map((each) => ({ ...each, href: links.settings(each.id, params.project) }))}
      />
      <div className="page-body">
        <Loaded query={projects}>{content}</Loaded>
      </div>
    </Page>
  );
}
