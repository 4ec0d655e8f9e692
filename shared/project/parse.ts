import { LRUCache } from "lru-cache";
import type { Diagnostic } from "../build/diagnostic.ts";
import { crossCheck } from "./cross-check.ts";
import { type Fault, projectProblem } from "./diagnostic.ts";
import { type Environment, fillEnvironment } from "./references.ts";
import { type ProjectSpec, projectSchema } from "./schema.ts";
import { validate } from "./validate.ts";
import { readYaml, type YamlFile } from "./yaml.ts";

const MAX_LENGTH = 2 ** 21;

/** Reading YAML is most of a large project's redeploy, and most redeploys leave the project file alone. */
const recent = new LRUCache<string, YamlFile>({
  max: 4,
  ttl: 600_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
  memoMethod: (text) => readYaml(text),
});

/** A project file that is valid. */
export interface Project extends ProjectSpec {
  /** The environment variables that were filled in. */
  env: Record<string, string>;
  locate(fault: Fault): Diagnostic;
}

/** Throws a `projectProblem` with all that is wrong. */
export function parseProject(text: string, environment: Environment): Project {
  if (text.length > MAX_LENGTH) {
    throw projectProblem([
      readYaml("").locate({ path: [], message: "The file is larger than 2 MB; split the project" }),
    ]);
  }
  const { value, locate } = recent.memo(text);
  const filled = fillEnvironment(value ?? {}, environment);
  const { data: spec, faults: invalid } = validate(projectSchema, filled.value);
  // A value with an unset variable is refused for that alone, not also for what is left of it.
  const unfilled = new Set(filled.faults.map(({ path }) => path.join("/")));
  const others = (spec ? crossCheck(spec) : invalid).filter(({ path }) => !unfilled.has(path.join("/")));
  const faults = unfilled.has("") ? filled.faults : [...filled.faults, ...others];
  if (!spec || faults.length > 0) throw projectProblem(faults.slice(0, 1000).map(locate));
  return { ...spec, env: filled.used, locate };
}
