import { Pencil, Play, SearchX, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { ExecutionList } from "../../../control/routes/history/executions.ts";
import type { Stats } from "../../../control/routes/history/stats.ts";
import { LIVE_MS, useApi } from "../api/queries.ts";
import {
  chainOf,
  type Entry,
  entryOf,
  findEntry,
  listOf,
  logicPath,
  scenarioOf,
  textOf,
} from "../draft/project-file.ts";
import { RecentExecutions } from "../executions/execution-table.tsx";
import type { TabProps } from "../project/processes.tsx";
import { links } from "../ui/address.ts";
import { IconButton, TextButton } from "../ui/buttons.tsx";
import { count, elapsed, percent } from "../ui/format.ts";
import { Facts, Panel } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Chain } from "./chain.tsx";
import { deleteProcesses, editProcess } from "./process-forms.tsx";

function Settings({ entry }: { entry: Entry }): ReactNode {
  const tags = listOf(entry.tags).map(textOf);
  return (
    <Facts
      facts={{
        Description: textOf(entry.description),
        Scenario: scenarioOf(entry),
        Tags: tags.length > 0 && (
          <span className="row wrap">
            {tags.map((tag) => (
              <Pill key={tag}>{tag}</Pill>
            ))}
          </span>
        ),
        Timeout: textOf(entry.timeout) || "180s",
        Memory: textOf(entry.memory) || "128MB",
        Attempts: textOf(entryOf(entry.retry).attempts) || "1",
        "Tasks at once": textOf(entry.concurrency) || "Unlimited",
        Isolation: textOf(entry.isolation) || "shared",
      }}
    />
  );
}

function Activity(filter: { project: string; process: string }): ReactNode {
  const stats = useApi<Stats>("/stats", { ...filter, from: "24h" }, { refetchInterval: 5 * LIVE_MS });
  const recent = useApi<ExecutionList>("/executions", { ...filter, limit: 8 }, { refetchInterval: LIVE_MS });
  return (
    <>
      <Panel title="Last 24 hours">
        <Loaded query={stats}>
          {({ series: [own] }) =>
            own ? (
              <Facts
                facts={{
                  Tasks: count(own.count),
                  Failed: `${count(own.failed)} (${percent(own.failureRate)})`,
                  "Run time": `${elapsed(own.p50)} median, ${elapsed(own.p95)} p95`,
                }}
              />
            ) : (
              <p className="muted">It has not run.</p>
            )
          }
        </Loaded>
      </Panel>
      <Panel
        title="Executions"
        actions={
          <Link className="link" href={links.executions(filter)}>
            All
          </Link>
        }
      >
        <Loaded query={recent}>{({ items }) => <RecentExecutions executions={items} />}</Loaded>
      </Panel>
    </>
  );
}

export function Process({ workspace, file, name }: TabProps & { name: string }): ReactNode {
  const { project, canEdit } = workspace;
  const entry = findEntry(file, "processes", name);
  if (!entry) return <Empty icon={SearchX} title={`${project} has no data process "${name}"`} />;
  const actions = canEdit && (
    <>
      <TextButton
        icon={Play}
        href={links.editor(project, { process: name, file: chainOf(entry).map(logicPath).find(Boolean) })}
      >
        Run
      </TextButton>
      <IconButton label="Edit settings" icon={Pencil} onClick={() => editProcess(workspace, name, entry)} />
      <IconButton label="Delete data process" icon={Trash2} onClick={() => deleteProcesses(workspace, name, [name])} />
    </>
  );
  return (
    <div className="split">
      <div>
        <Chain workspace={workspace} file={file} name={name} entry={entry} />
      </div>
      <aside aria-label="About this data process">
        <Panel title="Settings" actions={actions}>
          <Settings entry={entry} />
        </Panel>
        <Activity project={project} process={name} />
      </aside>
    </div>
  );
}
