import { keepPreviousData } from "@tanstack/react-query";
import { FolderTree, Plus, Search, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { ProcessSummary, ProjectSummary } from "../../../../shared/api/releases.ts";
import { useAll, useProjects } from "../api/queries.ts";
import { useEdits } from "../draft/store.ts";
import { here, links, useParams } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { LinkedFilter, TextFilter } from "../ui/filters.tsx";
import { fromNow } from "../ui/format.ts";
import { kindOf, TRIGGER_KINDS } from "../ui/kinds.ts";
import { Initial } from "../ui/named.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { createProject, ProjectMenu } from "./project-menu.tsx";

const SHOWN = 25;

function ProjectCard({ project, processes }: { project: ProjectSummary; processes: ProcessSummary[] }): ReactNode {
  const { name, revision, author, createdAt } = project;
  const hasDraft = useEdits(name).length > 0;
  const hrefOf = (row: ProcessSummary): string => links.process(name, row.name);
  return (
    <Card
      title={
        <>
          <Initial of={name} />
          <Link className="clip" href={links.project(name)}>
            {name}
          </Link>
          {hasDraft && <Pill tone="warn">Draft</Pill>}
        </>
      }
      actions={
        <>
          <span className="muted clip">
            Revision {revision} by {author}, {fromNow(createdAt)}
          </span>
          <TextButton href={links.project(name)} aria-label={`Open ${name}`}>
            Open
          </TextButton>
          <ProjectMenu project={name} />
        </>
      }
    >
      <Table
        rows={processes.toSorted((a, b) => a.scenario.localeCompare(b.scenario)).slice(0, SHOWN)}
        keyOf={({ id }) => id}
        hrefOf={hrefOf}
        empty={<p className="padded muted">No data process is deployed.</p>}
        columns={[
          [
            "Scenario and data process",
            (row) => (
              <Link href={hrefOf(row)}>
                <span className="muted">{row.scenario} / </span>
                <span className="strong">{row.name}</span>
              </Link>
            ),
            "fill",
          ],
          ["Description", ({ description }) => <span className="muted">{description}</span>, "fill"],
          [
            "Triggers",
            ({ triggers }) => (
              <span className="row">
                {triggers.map((each) => (
                  <Pill key={each.name} icon={kindOf(TRIGGER_KINDS, each.type).icon}>
                    {each.name}
                  </Pill>
                ))}
              </span>
            ),
            "fill",
          ],
          [
            "Tags",
            ({ tags }) => (
              <span className="row">
                {tags.map((tag) => (
                  <Link key={tag} className="pill" data-tone="accent" href={here({ tag })}>
                    <span className="clip">{tag}</span>
                  </Link>
                ))}
              </span>
            ),
            "fill",
          ],
        ]}
      />
      {processes.length > SHOWN && (
        <div className="pager">
          <Link className="link" href={links.project(name)}>
            All {processes.length}
          </Link>
        </div>
      )}
    </Card>
  );
}

export default function Explorer(): ReactNode {
  const { q, tag } = useParams();
  const projects = useProjects();
  const found = useAll<ProcessSummary>(
    "/processes",
    { q, tag },
    { enabled: !!projects.data?.length, placeholderData: keepPreviousData },
  );
  const create = (
    <TextButton primary icon={Plus} onClick={createProject}>
      New project
    </TextButton>
  );

  function cardsOf(all: ProjectSummary[], processes: ProcessSummary[]): ReactNode {
    const byProject = Map.groupBy(processes, ({ project }) => project);
    const shown = all.filter(
      ({ name }) => byProject.has(name) || (!tag && name.toLowerCase().includes(q?.toLowerCase() ?? "")),
    );
    if (shown.length === 0) return <Empty icon={SearchX} title="Nothing matches" />;
    return shown.map((project) => (
      <ProjectCard key={project.name} project={project} processes={byProject.get(project.name) ?? []} />
    ));
  }

  return (
    <Page
      title="Explorer"
      actions={
        <>
          <LinkedFilter name="tag" label="Tag" />
          <TextFilter name="q" label="Search by name or tag" icon={Search} width={240} />
          {create}
        </>
      }
    >
      <div className="page-body">
        <Loaded query={projects}>
          {(all) =>
            all.length === 0 ? (
              <Empty icon={FolderTree} title="No projects yet">
                A project holds data processes, with their triggers, agents and secrets.
              </Empty>
            ) : (
              <Loaded query={found}>{(processes) => cardsOf(all, processes)}</Loaded>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
