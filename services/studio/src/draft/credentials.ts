// Viewers can read the project file, and `pull` takes it into git. So a credential typed into a form becomes a secret.
import type { Secret } from "../../../control/routes/secrets.ts";
import { api, path } from "../api/client.ts";
import { readAll } from "../api/queries.ts";
import type { Pairs, Values } from "../ui/form.tsx";
import type { EntryField } from "./entry-form.ts";

const CREDENTIAL_NAME = /auth|key|token|secret|cookie|password/i;
const URL_WITH_CREDENTIAL = /^\s*[\w+]+:\/\/([^/]*:.*@|.*[?&][^=&]*(key|token|secret|password)[^=&]*=)/i;

/** Calls `save` with references in place of the credentials. If it fails, the new secrets are removed again. */
export async function withSecrets(
  project: string,
  fields: EntryField[],
  values: Values,
  save: (values: Values) => Promise<void>,
): Promise<void> {
  const base = path`/projects/${project}/secrets`;
  const made: string[] = [];

  async function referenceTo(key: string, value: string): Promise<string> {
    if (!value || /\$\{(secret|env)\./.test(value)) return value;
    const taken = (await readAll<Secret>(base)).map(({ name }) => name);
    const stem = `${values.name}_${key}`
      .toUpperCase()
      .replace(/[^A-Z0-9]+/g, "_")
      .replace(/^\d/, "_$&")
      .slice(0, 120);
    let name = stem;
    // The live revision still uses the old one.
    for (let number = 2; taken.includes(name); number++) name = `${stem}_${number}`;
    await api(`${base}/${name}`, { method: "PUT", body: { value } });
    made.push(name);
    return `\${secret.${name}}`;
  }

  try {
    const safe = { ...values };
    for (const { key, secret, when } of fields) {
      const value = values[key];
      if (when && !when(values)) continue;
      if (typeof value === "string" && (secret || URL_WITH_CREDENTIAL.test(value)))
        safe[key] = await referenceTo(key, value);
      if (key !== "headers") continue;
      const headers: Pairs = [];
      for (const [name, text] of value as Pairs)
        headers.push([name, CREDENTIAL_NAME.test(name) ? await referenceTo(name, text) : text]);
      safe[key] = headers;
    }
    await save(safe);
  } catch (error) {
    await Promise.allSettled(made.map((name) => api(`${base}/${name}`, { method: "DELETE" })));
    throw error;
  }
}
