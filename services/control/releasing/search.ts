import type { ProcessSummary } from "../../../shared/api/releases.ts";
import type { Release } from "../../../shared/model/release.ts";

interface Search {
  q?: string;
  tag?: string;
  scenario?: string;
}

/** Without case or accents. */
const fold = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

export function searchProcesses(releases: Release[], { q = "", tag, scenario }: Search): ProcessSummary[] {
  const words = fold(q).split(/\s+/);
  return releases.flatMap(({ project, processes, triggers }) => {
    const starts = Map.groupBy(
      triggers.flatMap(({ name, type, processes }) => processes.map(({ process }) => ({ process, name, type }))),
      ({ process }) => process,
    );
    return processes
      .filter((process) => {
        if (scenario !== undefined && process.scenario !== scenario) return false;
        if (tag !== undefined && !process.tags.map(fold).includes(fold(tag))) return false;
        const text = fold([project, process.name, process.scenario, process.description, ...process.tags].join("\n"));
        return words.every((word) => text.includes(word));
      })
      .map(({ id, name, revision, scenario, description, tags }) => {
        const own = (starts.get(name) ?? []).map(({ name, type }) => ({ name, type }));
        return { project, id, name, revision, scenario, description, tags, triggers: own };
      });
  });
}
