const NAME = "[A-Za-z_][A-Za-z0-9_-]{0,127}";

export const SECRET_NAME = new RegExp(`^${NAME}$`);
export const SECRET_REFERENCE = new RegExp(String.raw`\$\{secret\.(${NAME})\}`, "g");

/** The secrets that any string in a configuration refers to. */
export function secretNamesIn(config: unknown): string[] {
  const references = JSON.stringify(config ?? null).matchAll(SECRET_REFERENCE);
  return [...new Set(Array.from(references, ([, name]) => name as string))];
}

/** What comes before a secret that is a URL's user or password, or the value of one of its parameters. */
const IN_CREDENTIALS = /^[a-z][a-z0-9+.-]*:\/\/[^/?#]*$/i;
const IN_PARAMETER = /\?.*=[^&]*$/;

/** In `postgres://me:${secret.PASSWORD}@host` or `?key=${secret.KEY}`, a `/`, `#` or `+` must not change the URL. */
function isPartOfUrl(before: string, after: string): boolean {
  return (IN_CREDENTIALS.test(before) && /^[^/?#]*@/.test(after)) || IN_PARAMETER.test(before);
}

function fillText(text: string, read: (name: string) => string, isUrl: boolean): string {
  return text.replace(SECRET_REFERENCE, (reference: string, name: string, at: number) =>
    isUrl && isPartOfUrl(text.slice(0, at), text.slice(at + reference.length))
      ? encodeURIComponent(read(name))
      : read(name),
  );
}

/** A copy of `config` with each `${secret.NAME}` replaced. */
export function fillReferences<Config>(config: Config, read: (name: string) => string, key = ""): Config {
  if (typeof config === "string") return fillText(config, read, key === "url" || key === "tokenUrl") as Config;
  if (Array.isArray(config)) return config.map((item) => fillReferences(item, read)) as Config;
  if (typeof config !== "object" || config === null) return config;
  const entries = Object.entries(config).map(([name, value]) => [name, fillReferences(value, read, name)]);
  return Object.fromEntries(entries);
}
