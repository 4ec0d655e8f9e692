// The project file as people write it: any value may be in a short form, or plainly wrong, until the server checks it.

export type Entry = Record<string, unknown>;
export type Section = "processes" | "triggers" | "agents";
export type ProjectFile = Entry & Partial<Record<Section, Record<string, Entry>>>;

export const entryOf = (value: unknown): Entry => (typeof value === "object" && value ? (value as Entry) : {});

export const textOf = (value: unknown): string =>
  value === null || typeof value === "object" ? "" : String(value ?? "");

/** One item may stand for a list of one. */
export const listOf = (value: unknown): unknown[] => (value === undefined || value === null ? [] : [value].flat());

export const entriesOf = (file: ProjectFile, section: Section): [name: string, Entry][] =>
  Object.entries(entryOf(file[section])).map(([name, entry]) => [name, entryOf(entry)]);

export const findEntry = (file: ProjectFile, section: Section, name: string): Entry | undefined =>
  entriesOf(file, section).find(([each]) => each === name)?.[1];

export const namesOf = (file: ProjectFile, section: Section): string[] => Object.keys(entryOf(file[section]));

export const typeOf = (entry: Entry): string => textOf(entry.type).toLowerCase();

export const scenarioOf = (process: Entry): string => textOf(process.scenario) || "default";

export const targetName = (target: unknown): string => textOf(entryOf(target).process ?? target);

/** Each data process's triggers, by its name. */
export function triggersByProcess(file: ProjectFile): Map<string, [name: string, Entry][]> {
  const groups = new Map<string, [string, Entry][]>();
  for (const trigger of entriesOf(file, "triggers"))
    for (const process of new Set(listOf(trigger[1].processes).map(targetName)))
      groups.set(process, [...(groups.get(process) ?? []), trigger]);
  return groups;
}

/** A logic in its long form. */
export const logicOf = (logic: unknown): Entry => (typeof logic === "string" ? { file: logic } : entryOf(logic));

export const logicName = ({ name, use, file }: Entry): string => textOf(name ?? use ?? file);

export const logicPath = ({ file }: Entry): string => textOf(file).replace(/^\.\//, "");

export const chainOf = ({ logic, aggregator }: Entry): Entry[] =>
  [...listOf(logic), ...listOf(aggregator)].map(logicOf);

/** Reference name and agent. */
export function agentsOf({ agents }: Entry): [string, string][] {
  if (typeof agents !== "object" || Array.isArray(agents))
    return listOf(agents).map((each) => [textOf(each), textOf(each)]);
  return Object.entries(entryOf(agents)).map(([reference, agent]) => [reference, textOf(agent)]);
}

/** Adds an entry, or with `replaces` renames one. */
export function putEntry(file: ProjectFile, section: Section, name: string, entry: Entry, replaces?: string): void {
  if (name !== replaces && findEntry(file, section, name)) throw new Error(`The name "${name}" is taken.`);
  if (name === "__proto__") throw new Error(`"${name}" cannot be a name.`);
  const others = entriesOf(file, section).filter(([each]) => each !== replaces);
  file[section] = Object.fromEntries([...others, [name, entry]]);
}

export function removeEntry(file: ProjectFile, section: Section, name: string): void {
  file[section] = Object.fromEntries(entriesOf(file, section).filter(([each]) => each !== name));
}

/** Renames a data process wherever a trigger names it. Without `to`, a trigger that is left with none goes too. */
export function retarget(file: ProjectFile, from: string, to?: string): void {
  for (const [name, trigger] of entriesOf(file, "triggers")) {
    for (const key of ["processes", "of"]) {
      if (!listOf(trigger[key]).map(targetName).includes(from)) continue;
      const targets = listOf(trigger[key]).flatMap((target) => {
        if (targetName(target) !== from) return [target];
        return to === undefined ? [] : [typeof target === "object" ? { ...target, process: to } : to];
      });
      trigger[key] = targets;
      if (targets.length === 0) removeEntry(file, "triggers", name);
    }
  }
}
