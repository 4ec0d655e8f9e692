// For each kind of query, which of the journal's unstored entries it has to wait for.
import type { EventField, EventFilter } from "../../../shared/history/events.ts";
import type { ExecutionFilter } from "../../../shared/history/executions.ts";
import { AUTOMATIC_EVENT_TYPE } from "../../../shared/model/event.ts";
import type { Concern, UnstoredEdge } from "../journal/unstored.ts";
import { includesAutomatic } from "./event-filter.ts";

const EDGE_PARTS: Partial<Record<EventField, keyof UnstoredEdge>> = {
  label_name: "label",
  source_digital_identity: "source",
  target_digital_identity: "target",
  type: "type",
  execution_id: "executionId",
};

/** ClickHouse has U+FFFD in place of a lone surrogate, so text with either cannot be compared here. */
const isComparable = (text: string): boolean => text.isWellFormed() && !text.includes("\ufffd");

/** With `at`, only the edges that have one of those nodes at that end. */
export function concernsEvents(
  { projects, conditions, automatic }: EventFilter,
  at?: { side: "source" | "target"; nodes: string[] },
): Concern {
  const wanted = conditions.flatMap(({ field, op, value, not }): [keyof UnstoredEdge, Set<string>][] => {
    const part = EDGE_PARTS[field];
    return part && op === "eq" && !not && isComparable(String(value)) ? [[part, new Set([String(value)])]] : [];
  });
  if (at?.nodes.every(isComparable)) wanted.push([at.side, new Set(at.nodes)]);
  if (projects) wanted.push(["project", new Set(projects)]);
  const anyType = includesAutomatic({ conditions, automatic });
  const fits = (edge: UnstoredEdge): boolean =>
    (anyType || edge.type !== AUTOMATIC_EVENT_TYPE) && wanted.every(([part, values]) => values.has(edge[part]));
  return ({ edges }) => edges.some(fits);
}

export function concernsExecutions({ projects, id, process, trigger, status }: ExecutionFilter): Concern {
  const anyStatus = !status || status === "timeout" || status === "crashed";
  return ({ executions }) =>
    executions.some(
      (each) =>
        (anyStatus || each.status === status) &&
        (!id || each.id === id) &&
        (!trigger || each.plan.trigger.name === trigger) &&
        (!projects || projects.includes(each.plan.project)) &&
        (!process || each.plan.tasks.some((task) => task.process.name === process)),
    );
}

export const concernsIds =
  (ids: Set<string>): Concern =>
  ({ executions }) =>
    executions.some(({ id }) => ids.has(id));

export const concernsNames =
  ({ prefix }: { prefix: string }): Concern =>
  ({ edges }) =>
    !isComparable(prefix) || edges.some(({ source, target }) => source.startsWith(prefix) || target.startsWith(prefix));
