import type { StartService } from "../../shared/service/service.ts";

interface Entry {
  load(): Promise<{ start: StartService }>;
  /** Services stop stage by stage and start in the opposite order: work stops coming in, ends, and is then stored. */
  stage: 0 | 1 | 2;
  /** The child of `up` that runs it. */
  child: "front" | "back";
}

export const SERVICES = {
  gateway: { stage: 0, child: "front", load: () => import("../../services/gateway/index.ts") },
  worker: { stage: 1, child: "front", load: () => import("../../services/worker/index.ts") },
  triggers: { stage: 0, child: "back", load: () => import("../../services/triggers/index.ts") },
  control: { stage: 0, child: "back", load: () => import("../../services/control/index.ts") },
  history: { stage: 2, child: "back", load: () => import("../../services/history/index.ts") },
} satisfies Record<string, Entry>;

export type ServiceName = keyof typeof SERVICES;

export const SERVICE_NAMES = Object.keys(SERVICES) as ServiceName[];

/** How long past `grace` a service may take to hand back what it could not finish. */
export const STOP_MARGIN_MS = 3_000;

/** A child of `up` has two stages to stop, and then its connections to close. */
export const stopPatienceMs = (graceMs: number): number => 2 * graceMs + 4 * STOP_MARGIN_MS;
