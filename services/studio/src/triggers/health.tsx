import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import type { TriggerStatus } from "../../../../shared/api/triggers.ts";
import { api, path } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { IconButton } from "../ui/buttons.tsx";

export const isUnhealthy = ({ health }: TriggerStatus): boolean => ["waiting", "failing", "down"].includes(health);

/** It acts at once, with no deploy. */
export function PauseButton({ status: { project, name, paused } }: { status: TriggerStatus }): ReactNode {
  const toggle = useAction(() =>
    api(path`/projects/${project}/triggers/${name}/${paused ? "resume" : "pause"}`, { method: "POST" }),
  );
  if (!useCan()("developer", project)) return null;
  return (
    <IconButton
      label={`${paused ? "Resume" : "Pause"} ${name}`}
      icon={paused ? Play : Pause}
      onClick={() => toggle.isPending || toggle.mutate()}
    />
  );
}
