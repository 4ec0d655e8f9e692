import type { Bundle } from "../model/release.ts";
import type { Fault, KeyPath } from "./diagnostic.ts";
import type { LogicSpec, ProcessSpec, ProjectSpec } from "./schema.ts";

export interface PlacedLogic extends LogicSpec {
  path: KeyPath;
}

/** A data process's logic in the order that they run, each with its place in the project file. */
export function chainOf({ name, logic, aggregator }: ProcessSpec): PlacedLogic[] {
  const chain = logic.map((each, index) => ({ ...each, path: ["processes", name, "logic", index] }));
  return aggregator ? [...chain, { ...aggregator, path: ["processes", name, "aggregator"] }] : chain;
}

/** Each file that must be built, with the first place that names it. */
export function entryFilesOf(spec: ProjectSpec): Map<string, KeyPath> {
  const files = new Map<string, KeyPath>(spec.library.map(({ file, name }) => [file, ["library", name]]));
  for (const { file, path } of spec.processes.flatMap(chainOf)) if (file && !files.has(file)) files.set(file, path);
  return files;
}

/** The fault of a data process that has no way to give a result, if the style of its last logic is known. */
export function lacksResult({ name, aggregator }: ProcessSpec, lastStyle?: Bundle["style"]): Fault[] {
  if (aggregator || !lastStyle || lastStyle === "action") return [];
  return [
    {
      path: ["processes", name],
      message: "it needs an `aggregator`, unless its last logic is an action, with main(args)",
    },
  ];
}
