import type { ProjectFiles } from "../../tests/support/client.ts";

/** Routes under `/NAME`: `now` and `later` compute for `ms`, and `flood` starts `count` background executions that do. */
export function busyProject(project: string): ProjectFiles {
  const route = (name: string, process: string, mode = "sync"): object => ({
    type: "http",
    path: `/${project}/${name}`,
    auth: "public",
    mode,
    wait: "2m",
    processes: [process],
  });
  return {
    "logicrail.yaml": {
      project,
      processes: { work: { logic: ["work.js"] }, child: { logic: ["work.js"] }, flood: { logic: ["flood.js"] } },
      triggers: { now: route("now", "work"), later: route("later", "work", "async"), flood: route("flood", "flood") },
    },
    "work.js": `function main({ ms = 0 }) {
      for (const until = Date.now() + ms; Date.now() < until; );
      return { done: true };
    }`,
    "flood.js": `async function main({ count, ms }) {
      await ProcessAgent.invokeAll("child", Array(count).fill({ ms }));
    }`,
  };
}
