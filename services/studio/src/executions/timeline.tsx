import { Hourglass, type LucideIcon, Plug } from "lucide-react";
import { type ReactNode, useState } from "react";
import { TextButton } from "../ui/buttons.tsx";
import { count, elapsed } from "../ui/format.ts";
import { statusOf } from "../ui/pill.tsx";
import type { Execution, Task } from "./actions.tsx";

const PAGE = 100;

interface Span {
  depth: number;
  name: string;
  note?: string;
  status: string;
  icon?: LucideIcon;
  start: number;
  ms: number;
}

/** A logic starts when the one before it ends. */
function spansOfAttempt({ startedAt, logics }: Task["attempts"][number], depth: number): Span[] {
  let next = Date.parse(startedAt);
  return logics.flatMap(({ name, status, durationMs, calls }) => {
    const start = next;
    next += durationMs;
    const own = calls.map(
      ({ agent, call, target, error, ...rest }): Span => ({
        depth: depth + 1,
        name: `${agent}.${call}`,
        note: error ?? target,
        status: error ? "error" : "running",
        icon: Plug,
        start: Date.parse(rest.startedAt),
        ms: rest.durationMs,
      }),
    );
    return [
      {
        depth,
        name,
        status,
        start,
        ms: durationMs,
        note: ["handled", "skipped"].includes(status) ? statusOf(status)[0] : "",
      },
      ...own,
    ];
  });
}

function spansOfTask({ process, status, attempts }: Task, createdAt: number): Span[] {
  const [first, last] = [attempts[0], attempts.at(-1)];
  if (!first || !last) return [{ depth: 0, name: process, status, note: statusOf(status)[0], start: createdAt, ms: 0 }];
  const start = Date.parse(first.startedAt);
  const whole = { depth: 0, name: process, status, start, ms: Date.parse(last.startedAt) + last.durationMs - start };
  if (first === last) return [whole, ...spansOfAttempt(first, 1)];
  const each = attempts.flatMap((attempt, index) => [
    {
      depth: 1,
      name: `Attempt ${index + 1}`,
      note: attempt.error?.message,
      status: attempt.status,
      start: Date.parse(attempt.startedAt),
      ms: attempt.durationMs,
    },
    ...spansOfAttempt(attempt, 2),
  ]);
  return [whole, ...each];
}

export function Timeline({ execution }: { execution: Execution }): ReactNode {
  const [shown, setShown] = useState(PAGE);
  const origin = Date.parse(execution.createdAt);
  const work = execution.tasks.flatMap((task) => spansOfTask(task, origin));
  const waited = (work[0]?.start ?? origin) - origin;
  const spans =
    waited > 0
      ? [{ depth: 0, name: "In the queue", status: "queued", icon: Hourglass, start: origin, ms: waited }, ...work]
      : work;
  const total = spans.reduce((most, { start, ms }) => Math.max(most, start + ms - origin), 1);
  const share = (ms: number): string => `${(Math.max(0, ms) / total) * 100}%`;
  return (
    <>
      <ol className="timeline" aria-label="Timeline">
        {spans.slice(0, shown).map(({ depth, name, note, status, icon, start, ms }, index) => {
          const [label, tone, statusIcon] = statusOf(status);
          const Icon = icon ?? statusIcon;
          return (
            // biome-ignore lint/suspicious/noArrayIndexKey: a span has no identity but its place
            <li key={index} data-tone={tone}>
              <span className="row" style={{ paddingLeft: depth * 18 }} title={`${name} ${note ?? ""}`}>
                <Icon className="toned" {...(!icon && { role: "img", "aria-label": label, "aria-hidden": false })} />
                <span className="clip">
                  <span className={depth === 0 ? "strong" : ""}>{name}</span>
                  {note && <span className="muted"> · {note}</span>}
                </span>
              </span>
              <span className="track">
                <i style={{ left: share(start - origin), width: share(ms) }} />
              </span>
              <span className="muted">{elapsed(ms)}</span>
            </li>
          );
        })}
      </ol>
      {spans.length > shown && (
        <div className="padded">
          <TextButton onClick={() => setShown(shown * 5)}>Show more of {count(spans.length)}</TextButton>
        </div>
      )}
    </>
  );
}
