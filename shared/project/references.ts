import { SECRET_REFERENCE } from "../secrets/references.ts";
import type { Fault, KeyPath } from "./diagnostic.ts";
import { isInPayload } from "./yaml.ts";

export type Environment = Record<string, string | undefined>;

const ENV_REFERENCE = /\$\{env\.([A-Za-z_]\w{0,127})(?::-([^{}]*))?\}/g;
const MISSPELT_REFERENCE = /\$\{\{? ?(secrets?|env)\b/i;
const MAX_CHARACTERS = 2 ** 24;

const takesSecrets = ([section, , key]: KeyPath): boolean =>
  section === "agents" || (section === "triggers" && key === "auth");

/**
 * Gives a copy with each `${env.NAME}` filled in, and the variables that were used. A key with no value is dropped, as if
 * it had not been written.
 */
export function fillEnvironment(
  root: unknown,
  environment: Environment,
): { value: unknown; used: Record<string, string>; faults: Fault[] } {
  const used = new Map<string, string>();
  const faults: Fault[] = [];
  let characters = 0;

  function fillText(text: string, path: KeyPath): string {
    const refuse = (message: string): number => faults.push({ path, message });
    if (MISSPELT_REFERENCE.test(text.replace(ENV_REFERENCE, "").replace(SECRET_REFERENCE, ""))) {
      refuse(`a reference is written \${env.NAME}, \${env.NAME:-default} or \${secret.NAME}`);
    }
    const filled = text.replace(ENV_REFERENCE, (reference, name: string, fallback?: string) => {
      const value = Object.hasOwn(environment, name) ? environment[name] : undefined;
      if (value !== undefined) used.set(name, value);
      else if (fallback === undefined) refuse(`the environment variable ${name} is not set`);
      characters += value?.length ?? 0;
      return characters > MAX_CHARACTERS ? "" : value || (fallback ?? value ?? reference);
    });
    if (!takesSecrets(path) && filled.search(SECRET_REFERENCE) >= 0) {
      refuse("a secret can be used only in `agents` and in a trigger's `auth`, so that logic never sees it");
    }
    return filled;
  }

  function fill(value: unknown, path: KeyPath): unknown {
    // Aliases can make a short file stand for a huge one.
    characters += typeof value === "string" ? value.length + 8 : 8;
    if (characters > MAX_CHARACTERS) return undefined;
    if (typeof value === "string") return fillText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => fill(item, [...path, index]));
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value).flatMap(([key, each]) => {
      if (each !== null || isInPayload(path)) return [[key, fill(each, [...path, key])]];
      if (path.length > 3 && path.at(-1) === "variables") return [[key, ""]];
      // Names stay, so that the error is about what they lack.
      return path.length === 1 ? [[key, {}]] : key === "processes" && path.length === 0 ? [[key, {}]] : [];
    });
    return Object.fromEntries(entries);
  }

  const value = fill(root, []);
  if (characters > MAX_CHARACTERS)
    faults.push({ path: [], message: "With its aliases and variables filled in, the file is larger than 16 MB" });
  return { value, used: Object.fromEntries(used), faults };
}
