import {
  Ban,
  Check,
  CircleDashed,
  CornerDownRight,
  LoaderCircle,
  type LucideIcon,
  Pause,
  Timer,
  X,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";

export type Tone = "good" | "bad" | "warn" | "info" | "accent" | "plain";

export function Pill(props: { tone?: Tone; icon?: LucideIcon; children: ReactNode }): ReactNode {
  return (
    <span className="pill" data-tone={props.tone ?? "plain"}>
      {props.icon && <props.icon />}
      <span className="clip">{props.children}</span>
    </span>
  );
}

/** Of executions, tasks, logic, builds and triggers. Each has an icon, so that colour is never the only sign. */
const STATUSES: Record<string, [label: string, Tone, LucideIcon]> = {
  queued: ["Queued", "plain", CircleDashed],
  running: ["Running", "info", LoaderCircle],
  success: ["Success", "good", Check],
  error: ["Failed", "bad", X],
  timeout: ["Timed out", "warn", Timer],
  crashed: ["Crashed", "bad", Zap],
  cancelled: ["Cancelled", "plain", Ban],
  handled: ["Handled", "warn", CornerDownRight],
  skipped: ["Skipped", "plain", Ban],
  healthy: ["Healthy", "good", Check],
  waiting: ["Waiting", "warn", Timer],
  down: ["Down", "bad", X],
  failing: ["Failing", "bad", X],
  paused: ["Paused", "warn", Pause],
  disabled: ["Disabled", "plain", Ban],
};

export const statusOf = (status: string): [string, Tone, LucideIcon] =>
  STATUSES[status] ?? [status.replace(/^./, (first) => first.toUpperCase()), "plain", CircleDashed];

export function Status({ status }: { status: string }): ReactNode {
  const [label, tone, icon] = statusOf(status);
  return (
    <Pill tone={tone} icon={icon}>
      {label}
    </Pill>
  );
}
