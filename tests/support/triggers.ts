import type { TriggerStatus } from "../../shared/api/triggers.ts";
import type { Client, ProjectFiles } from "./client.ts";
import type { Reply } from "./http.ts";
import { until } from "./until.ts";

/** An execution as the control API gives it. */
type Execution = Reply["body"];

export interface Watched {
  status(trigger: string): Promise<TriggerStatus>;
  /** Waits for that health. */
  becomes(trigger: string, health: TriggerStatus["health"]): Promise<TriggerStatus>;
  act(trigger: string, action: "pause" | "resume"): Promise<Reply>;
  total(filter?: string): Promise<number>;
  /** Waits until at least `count` executions match and have ended, and gives those whole, oldest first. */
  ended(count: number, filter?: string): Promise<Execution[]>;
}

/** Looks at one project's triggers and executions through the control API. */
export function watchProject(client: Client, project: string): Watched {
  const list = async (filter: string, limit: number): Promise<Reply["body"]> =>
    (await client.api(`/executions?project=${project}&limit=${limit}&${filter}`)).body;
  const status = async (trigger: string): Promise<TriggerStatus> =>
    (await client.api(`/projects/${project}/triggers/${trigger}`)).body;
  return {
    status,
    becomes: (trigger, health) => until(() => status(trigger).then((now) => now.health === health && now)),
    act: (trigger, action) => client.api(`/projects/${project}/triggers/${trigger}/${action}`, { method: "POST" }),
    total: async (filter = "") => (await list(filter, 1)).total,
    async ended(count, filter = "") {
      const found = await until(async () => {
        const done = ((await list(filter, 1000)).items ?? []).filter(({ completedAt }: Execution) => completedAt);
        return done.length >= count && done;
      });
      return Promise.all(
        found.reverse().map(async ({ id }: Execution) => (await client.api(`/executions/${id}`)).body),
      );
    },
  };
}

/** A project whose triggers all run one process, `work`, made of one logic. */
export function projectOf(
  project: string,
  parts: { triggers: Record<string, object>; agents?: object; logic: string; process?: object },
): ProjectFiles {
  const { agents = {}, logic, process } = parts;
  const triggers = Object.entries(parts.triggers).map(([name, own]) => [name, { processes: ["work"], ...own }]);
  const work = { logic: [{ file: "work.js", agents: Object.keys(agents) }], ...process };
  return {
    "logicrail.yaml": { project, agents, processes: { work }, triggers: Object.fromEntries(triggers) },
    "work.js": logic,
  };
}

export const resultOf = (execution: Execution): Execution => execution.tasks[0].result;
