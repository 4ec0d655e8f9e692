import type { Catalog } from "../catalog/catalog.ts";
import { Problem } from "../model/problem.ts";
import type { Settings } from "../service/settings.ts";
import { createKeyring } from "./keyring.ts";
import { fillReferences } from "./references.ts";

export interface Secrets {
  value(project: string, name: string): string;
  /**
   * `config` with every `${secret.NAME}` filled in. For the same `config` object it gives the same object until one of
   * the project's secrets changes, at the cost of two map lookups. Throws a 503 `Problem` for a missing secret.
   */
  fill<Config extends object>(project: string, config: Config): Config;
}

export function openSecrets({
  settings,
  catalog,
}: {
  settings: Pick<Settings, "secretKeys">;
  catalog: Pick<Catalog, "sealedSecrets">;
}): Secrets {
  const keyring = createKeyring(settings.secretKeys);
  const filled = new WeakMap<object, { from: ReadonlyMap<string, string>; config: object }>();

  function value(project: string, name: string): string {
    const sealed = catalog.sealedSecrets(project).get(name);
    if (sealed === undefined) throw new Problem(503, missingSecret(project, name));
    return keyring.open(project, name, sealed);
  }

  return {
    value,
    fill<Config extends object>(project: string, config: Config): Config {
      const from = catalog.sealedSecrets(project);
      let known = filled.get(config);
      if (known?.from !== from) {
        known = { from, config: fillReferences(config, (name) => value(project, name)) };
        filled.set(config, known);
      }
      return known.config as Config;
    },
  };
}

export function missingSecret(project: string, name: string): string {
  return `The secret ${name} is not set; give its value on standard input to: logicrail secrets set "${project}" ${name}`;
}
