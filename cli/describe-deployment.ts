import type { Change, Deployment } from "../shared/api/releases.ts";
import { paint, safe } from "./output.ts";

const MARKS = { added: ["green", "+"], changed: ["yellow", "~"], removed: ["red", "-"] } as const;
const SHOWN = 20;

const firstOf = (lines: string[]): string[] =>
  lines.length > SHOWN ? [...lines.slice(0, SHOWN), `  … and ${lines.length - SHOWN} more; --json gives all`] : lines;

export const describeChange = ({ kind, name, change }: Change): string =>
  paint(MARKS[change][0], `  ${MARKS[change][1]} ${kind} ${name}`);

export function describeDeployment(
  { project, revision, changed, changes, routes, emits, notes }: Deployment,
  url: string,
): string {
  if (!changed)
    return [`${safe(project)} is unchanged, at revision ${revision} on ${safe(url)}`, ...notes.map(safe)].join("\n");
  const touched = new Set(changes.filter(({ kind }) => kind === "trigger").map(({ name }) => name));
  const newRoutes = routes.filter(({ trigger }) => touched.has(trigger));
  const needsKey = changes.some(
    ({ kind, name, change }) =>
      kind === "trigger" &&
      change === "added" &&
      newRoutes.some(({ trigger, auth }) => trigger === name && auth === "key"),
  );
  return [
    `${paint("green", "Deployed")} ${safe(project)}, revision ${revision}, to ${safe(url)}`,
    ...firstOf(changes.filter(({ kind }) => kind !== "file" || revision > 1).map(describeChange)),
    ...firstOf(newRoutes.map(({ method, path, auth }) => safe(`  ${method} ${path} (${auth})`))),
    ...firstOf(emits.map(({ file, labels }) => safe(`  ${file} emits ${labels.join(", ")}`))),
    ...(needsKey ? ["A route marked (key) needs an API key; `logicrail keys create` makes one"] : []),
    ...notes.map(safe),
  ].join("\n");
}
