import type { LogicBuild } from "../api/releases.ts";
import type { DataProcess, LogicUse, Release } from "../model/release.ts";
import { type Fault, projectProblem } from "./diagnostic.ts";
import { libraryId, logicId, processId, triggerId } from "./identity.ts";
import type { Project } from "./parse.ts";
import type { ProcessSpec } from "./schema.ts";
import { chainOf, lacksResult, type PlacedLogic } from "./uses.ts";

/** One revision of a logic. */
export interface Compiled extends Pick<LogicBuild, "bundle" | "style"> {
  revision: number;
}

/** The revision that a `use` stands for, or why there is none. */
export type FindLibraryLogic = (name: string, revision?: number) => Compiled | string;

/**
 * What a project and its builds amount to. The project, its data processes and its own logic are all at revision 1 here;
 * a deploy gives them their numbers. Throws a `projectProblem`.
 */
export function composeRelease(project: Project, builds: LogicBuild[], findLibraryLogic: FindLibraryLogic): Release {
  const built = new Map(builds.map((build) => [build.file, { ...build, revision: 1 }]));
  const faults: Fault[] = [];

  function composeProcess(spec: ProcessSpec): DataProcess {
    const { logic: _logic, aggregator, timeout, memory, retry, ...rest } = spec;
    const links = chainOf(spec).flatMap((each): [PlacedLogic, Compiled][] => {
      const found = each.use
        ? findLibraryLogic(each.use, each.revision)
        : (built.get(each.file as string) ?? `${each.file} was not built`);
      if (typeof found !== "string") return [[each, found]];
      faults.push({ path: each.path, message: found });
      return [];
    });
    if (links.length === spec.logic.length) faults.push(...lacksResult(spec, links.at(-1)?.[1].style));
    const chain = links.map(
      ([{ use, file, name = use ?? (file as string), agents, variables }, { bundle, revision }]): LogicUse => {
        const id = use ? libraryId(use) : logicId(project.project, name);
        return { id, name, revision, bundle, agents, variables };
      },
    );
    return {
      id: processId(project.project, spec.name),
      revision: 1,
      ...rest,
      logic: chain.slice(0, spec.logic.length),
      aggregator: aggregator && chain.at(-1),
      timeoutMs: timeout,
      memoryBytes: memory,
      retry: { attempts: retry.attempts, backoffMs: retry.backoff, maxBackoffMs: retry.maxBackoff },
    };
  }

  const processes = project.processes.map(composeProcess);
  if (faults.length > 0) throw projectProblem(faults.map(project.locate));
  const { shareEventsWith, agents } = project;
  const triggers = project.triggers.map((trigger) => ({ ...trigger, id: triggerId(project.project, trigger) }));
  return { project: project.project, revision: 1, shareEventsWith, agents, processes, triggers };
}
