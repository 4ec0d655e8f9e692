import type { Plan } from "../../shared/model/execution.ts";
import { Problem } from "../../shared/model/problem.ts";
import type { Release, TriggerOf } from "../../shared/model/release.ts";
import { segmentsOf } from "../../shared/project/routes.ts";
import { planOf } from "../../shared/queue/plan.ts";

export interface Route {
  trigger: TriggerOf<"http">;
  plan: Plan;
  /** The name of each path parameter, with the position of its segment. */
  parameters: [name: string, position: number][];
}

export interface Match {
  route: Route;
  params: Record<string, string>;
}

export interface Router {
  find(method: string, path: string): Match | undefined;
  /** The methods that some route takes at this path. */
  methodsAt(path: string): string[];
}

interface Branch {
  literals: Map<string, Branch>;
  parameter?: Branch;
  routes: Map<string, Route>;
}

const createBranch = (): Branch => ({ literals: new Map(), routes: new Map() });

function decodeSegments(path: string): string[] {
  const segments = path.split("/").filter(Boolean);
  try {
    return path.includes("%") ? segments.map(decodeURIComponent) : segments;
  } catch {
    throw new Problem(400, "The path holds a % that is not part of percent-encoded UTF-8. Write a % itself as %25.");
  }
}

/** The branches where the path ends. At each segment, a literal comes before a parameter. */
function endsOf(branch: Branch | undefined, segments: string[], depth = 0, ends: Branch[] = []): Branch[] {
  if (!branch) return ends;
  const segment = segments[depth];
  if (segment === undefined) ends.push(branch);
  else {
    endsOf(branch.literals.get(segment) ?? branch.literals.get(segment.normalize()), segments, depth + 1, ends);
    endsOf(branch.parameter, segments, depth + 1, ends);
  }
  return ends;
}

export function createRouter(releases: Iterable<Release>): Router {
  const root = createBranch();
  for (const release of releases) {
    for (const trigger of release.triggers) {
      if (trigger.type !== "http" || !trigger.enabled) continue;
      const parameters: Route["parameters"] = [];
      let branch = root;
      for (const [position, segment] of segmentsOf(trigger.path).entries()) {
        const isParameter = segment.startsWith(":");
        const next = (isParameter ? branch.parameter : branch.literals.get(segment)) ?? createBranch();
        if (isParameter) {
          parameters.push([segment.slice(1), position]);
          branch.parameter = next;
        } else branch.literals.set(segment, next);
        branch = next;
      }
      branch.routes.set(trigger.method, { trigger, plan: planOf(release, trigger), parameters });
    }
  }

  return {
    find(method, path) {
      const segments = decodeSegments(path);
      for (const { routes } of endsOf(root, segments)) {
        const route = routes.get(method);
        if (!route) continue;
        const params: Match["params"] = {};
        for (const [name, position] of route.parameters) params[name] = segments[position] as string;
        return { route, params };
      }
      return undefined;
    },
    methodsAt: (path) => [...new Set(endsOf(root, decodeSegments(path)).flatMap(({ routes }) => [...routes.keys()]))],
  };
}
