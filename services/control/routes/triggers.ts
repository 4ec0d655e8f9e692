import { z } from "zod";
import { listOf, pageOf, paging } from "../../../shared/api/list.ts";
import { type TriggerStatus, triggerStatus } from "../../../shared/api/triggers.ts";
import { Problem } from "../../../shared/model/problem.ts";
import { suggest } from "../../../shared/project/diagnostic.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { deployedTriggers, nextOf, type ProjectTrigger, readStatuses } from "../../../shared/triggers/status.ts";
import { exposeTriggerStatus } from "../../../shared/triggers/status-metrics.ts";
import { chosenRevision } from "../releasing/store.ts";
import { type Route, route } from "../route.ts";

export function triggerRoutes(context: ServiceContext): Route[] {
  const { catalog, history } = context;
  exposeTriggerStatus(context);

  async function describe(triggers: ProjectTrigger[]): Promise<TriggerStatus[]> {
    // Health matters most during an outage, so it does not depend on history.
    const projects = [...new Set(triggers.map(({ project }) => project))];
    const latest = projects.length > 0 ? await history.latestByTrigger({ projects }).catch(() => []) : [];
    const statuses = await readStatuses(context, triggers, latest);
    return statuses.map((status, index) => ({ ...status, next: nextOf((triggers[index] as ProjectTrigger).trigger) }));
  }

  async function find({ project, name }: { project: string; name: string }): Promise<ProjectTrigger> {
    const { triggers } = await catalog.release(project, chosenRevision(context, project));
    const trigger = triggers.find((each) => each.name === name);
    if (trigger) return { project, trigger };
    throw new Problem(
      404,
      `Project "${project}" has no trigger "${name}". ${suggest(
        name,
        triggers.map((each) => each.name),
      )}`,
    );
  }

  const switchRoute = (action: "pause" | "resume", summary: string): Route =>
    route({
      method: "POST",
      path: `/projects/:project/triggers/:name/${action}`,
      summary,
      access: "developer",
      audit: `trigger.${action}`,
      response: triggerStatus,
      async handle({ params }) {
        const found = await find(params);
        await catalog.setPaused(found.trigger.id, action === "pause");
        return (await describe([found]))[0];
      },
    });

  return [
    route({
      method: "GET",
      path: "/triggers",
      summary: "List triggers with their health",
      access: { role: "viewer" },
      query: z.object({ project: z.string().optional(), type: triggerStatus.shape.type.optional(), ...paging }),
      response: listOf(triggerStatus),
      async handle({ projects, query }) {
        const visible = projects(query.project);
        const chosen = deployedTriggers(catalog).filter(
          ({ project, trigger }) =>
            (visible?.includes(project) ?? true) && (query.type ?? trigger.type) === trigger.type,
        );
        const page = pageOf(chosen, query);
        return { ...page, items: await describe(page.items) };
      },
    }),
    route({
      method: "GET",
      path: "/projects/:project/triggers/:name",
      summary: "Show a trigger's health",
      access: "viewer",
      response: triggerStatus,
      handle: async ({ params }) => (await describe([await find(params)]))[0],
    }),
    switchRoute("pause", "Stop a trigger from starting executions, also across deploys"),
    switchRoute("resume", "Let a paused trigger start executions again"),
  ];
}
