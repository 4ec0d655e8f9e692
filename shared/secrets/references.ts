const NAME = "[A-Za-z_][A-Za-z0-9_-]{0,127}";

export const SECRET_NAME = new RegExp(`^${NAME}$`);
export const SECRET_REFERENCE = new RegExp(String.raw`\$\{secret\.(${NAME})\}`, "g");

/** The secrets that any string in a configuration refers to. */
export function secretNamesIn(config: unknown): string[] {
  const references = JSON.stringify(config ?? null).matchAll(SECRET_REFERENCE);
  return [...new Set(Array.from(references, ([, name]) => name as string))];
}

const CREDENTIALS_OF_URL = /^([a-z][a-z0-9+.-]*:\/\/)([^/?#]*@)/i;

function fillText(text: string, read: (name: string) => string, isUrl: boolean): string {
  const [start = "", scheme = "", credentials = ""] = (isUrl && CREDENTIALS_OF_URL.exec(text)) || [];
  return (
    scheme +
    // In `postgres://me:${secret.PASSWORD}@host`, a password with `/`, `#` or `@` must not change what the URL means.
    credentials.replace(SECRET_REFERENCE, (_, name: string) => encodeURIComponent(read(name))) +
    text.slice(start.length).replace(SECRET_REFERENCE, (_, name: string) => read(name))
  );
}

/** A copy of `config` with each `${secret.NAME}` replaced. */
export function fillReferences<Config>(config: Config, read: (name: string) => string, key = ""): Config {
  if (typeof config === "string") return fillText(config, read, key === "url" || key === "proxy") as Config;
  if (Array.isArray(config)) return config.map((item) => fillReferences(item, read)) as Config;
  if (typeof config !== "object" || config === null) return config;
  const entries = Object.entries(config).map(([name, value]) => [name, fillReferences(value, read, name)]);
  return Object.fromEntries(entries);
}
