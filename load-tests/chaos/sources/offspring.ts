import { type CreateSources, workProcess } from "../source.ts";
import { sourceOf } from "./http.ts";

/** Each parent fails once after it has caused its child, so its retry could cause another. */
const PARENTS = { mode: "async" as const, callers: 1, prefixes: ["Child", ""] };

export const createSources: CreateSources = async () => ({
  event: sourceOf("event", {
    ...PARENTS,
    processes: { work: workProcess("flaky"), child: workProcess("slow", "Child", ["item.js"]) },
    triggers: { begun: { type: "event", label: "Begun", processes: ["child"] } },
  }),
  children: sourceOf("children", {
    ...PARENTS,
    processes: { work: workProcess("flaky", "", ["spawn.js"]), child: workProcess("slow", "Child") },
  }),
});
