import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { ProjectSummary } from "../../../../shared/api/releases.ts";
import { useSession } from "../api/session.ts";
import { createProject } from "../explorer/project-menu.tsx";
import { links } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { Code } from "../ui/code.tsx";

function Step(props: { title: string; isDone?: boolean; action?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <li data-done={props.isDone}>
      <div>
        <div className="strong">
          {props.title}
          {props.isDone && <span className="caption"> · done</span>}
        </div>
        <p className="muted">{props.children}</p>
      </div>
      {props.action}
    </li>
  );
}

/** Shown until something has run. */
export function FirstRun({ projects }: { projects: ProjectSummary[] }): ReactNode {
  const { administrator, grants } = useSession();
  const runnable = projects.find(({ processes }) => processes > 0);
  const [first] = projects;
  const create = (administrator || grants.length > 0) && (
    <TextButton primary={!first} icon={Plus} onClick={createProject}>
      New project
    </TextButton>
  );
  return (
    <div className="first-run column">
      <div>
        <h2>Welcome to Logicrail</h2>
        <p className="muted">
          Chain small functions into a data process, give it a trigger, and trace all that it does.
        </p>
      </div>
      <ol className="card">
        <Step title="Create a project" isDone={!!first} action={create}>
          {create
            ? "It holds data processes, with their triggers, agents and secrets."
            : "An administrator must first give you a role in one."}
        </Step>
        <Step
          title="Add a data process"
          isDone={!!runnable}
          action={
            first && (
              <TextButton primary={!runnable} href={links.project((runnable ?? first).name)}>
                Open {(runnable ?? first).name}
              </TextButton>
            )
          }
        >
          It starts with one logic and an aggregator, in TypeScript.
        </Step>
        <Step
          title="Run it"
          action={
            runnable && (
              <TextButton primary href={links.editor(runnable.name, {})}>
                Open the editor
              </TextButton>
            )
          }
        >
          Try it with a payload, then deploy it and add a route or a schedule.
        </Step>
      </ol>
      <p className="muted">Or work in your own editor, with git:</p>
      <Code label="Commands" text={"logicrail init my-project\nlogicrail dev my-project"} />
    </div>
  );
}
