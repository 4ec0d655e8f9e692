import { useQuery } from "@tanstack/react-query";
import { CircleX, SquarePen } from "lucide-react";
import type { ReactNode } from "react";
import type { Definition } from "../../../control/releasing/definition.ts";
import { api, path } from "../api/client.ts";
import { links } from "../ui/address.ts";
import { TextButton } from "../ui/buttons.tsx";
import { Code } from "../ui/code.tsx";
import { Lines } from "../ui/lines.tsx";
import type { Execution, Task } from "./actions.tsx";
import { type Frame, framesOf } from "./frames.ts";

const AROUND = 4;

interface Excerpt extends Frame {
  text: string;
  isOwn: boolean;
}

/** The file as it was when the task ran. Library logic is another project's file, whatever its path. */
async function readExcerpt({ project, revision }: Execution, task: Task): Promise<Excerpt | null> {
  const frames = framesOf(task.error?.stack);
  const base = path`/projects/${project}`;
  const { processes } = await api<Definition>(base, { query: { revision } });
  const logic = processes
    .flatMap((each) => [...each.logic, each.aggregator])
    .find((each) => each?.id === task.error?.logicPermanentIdentity);
  const isOwn = logic?.file !== null;
  const source = await api<{ path: string; text: string }>(isOwn ? `${base}/file` : path`/library/${logic.name}`, {
    query: isOwn ? { path: frames[0]?.file, revision } : { revision: logic.revision },
  });
  const frame = frames.find(({ file }) => file === source.path);
  return frame ? { ...frame, text: source.text, isOwn } : null;
}

export function Failure({ execution, task }: { execution: Execution; task: Task }): ReactNode {
  const { error, process } = task;
  const [top] = framesOf(error?.stack);
  // A draft's files are not stored, so its trace comes without an excerpt.
  const { data: excerpt } = useQuery({
    queryKey: ["api", "excerpt", task.id],
    queryFn: () => readExcerpt(execution, task),
    enabled: top !== undefined,
  });
  if (!error) return null;
  const frame = excerpt ?? top;
  const lines = excerpt?.text
    .trimEnd()
    .split("\n")
    .map((text, index) => ({
      text,
      number: index + 1,
      tone: index + 1 === excerpt.line ? ("bad" as const) : undefined,
    }));
  return (
    <section className="card failure" aria-label={`Failure of ${process}`}>
      <header data-tone="bad">
        <CircleX className="toned" />
        <h2>
          {error.name}: {error.message.slice(0, 2000)}
        </h2>
        {execution.tasks.length > 1 && <span className="muted end">{process}</span>}
      </header>
      {frame && (
        <div className="row spread place">
          <span className="mono clip">{`${frame.file}:${frame.line}`}</span>
          {excerpt?.isOwn !== false && (
            <TextButton
              icon={SquarePen}
              href={links.editor(execution.project, { file: frame.file, line: frame.line, process })}
            >
              Open in editor
            </TextButton>
          )}
        </div>
      )}
      {excerpt && lines && <Lines lines={lines.slice(Math.max(0, excerpt.line - 1 - AROUND), excerpt.line + AROUND)} />}
      {error.stack && (
        <details>
          <summary className="muted">Stack trace</summary>
          <Code label={`Stack trace of ${process}`} text={error.stack} />
        </details>
      )}
    </section>
  );
}
