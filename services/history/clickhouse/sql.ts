// Values are written into statements as literals, because chdb runs statements that have bound parameters one at a
// time for the whole process, so that one slow query would hold up all others.

/** A statement, or a part of one, in which every value is quoted. */
export class Sql {
  readonly text: string;

  /** `text` must come from this code base, never from a caller. */
  constructor(text: string) {
    this.text = text;
  }
}

export type SqlValue = Sql | string | number | readonly SqlValue[];

/** A NUL would end the statement where chdb takes it as a C string. */
const quote = (text: string): string => `'${text.replace(/[\\']/g, "\\$&").replaceAll("\0", "\\0")}'`;

function literal(value: SqlValue): string {
  if (value instanceof Sql) return value.text;
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return `(${value.map(literal).join(", ") || "NULL"})`;
  if (Number.isFinite(value)) return String(value);
  throw new TypeError(`${value} cannot stand in a statement`);
}

/** An array becomes a list in brackets, as `IN` takes it. */
export const sql = (parts: TemplateStringsArray, ...values: SqlValue[]): Sql =>
  new Sql(String.raw({ raw: parts }, ...values.map(literal)));

export const joined = (parts: Sql[], separator = ", "): Sql => new Sql(parts.map(({ text }) => text).join(separator));

/** Conditions that must all hold. Those that are not `Sql` are left out, so `given && sql\`…\`` is an optional one. */
export function all(...conditions: unknown[]): Sql {
  const present = conditions.filter((condition) => condition instanceof Sql);
  return present.length === 0 ? sql`1` : sql`(${joined(present, ") AND (")})`;
}

/** Undefined means every project. One project is an equality, which lets ClickHouse read in the order of the key. */
export function inProjects(projects: string[] | undefined): Sql {
  if (!projects) return sql`project != ''`;
  return projects.length === 1 ? sql`project = ${projects[0] as string}` : sql`project IN ${projects}`;
}
