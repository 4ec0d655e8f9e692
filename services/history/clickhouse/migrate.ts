import { readdir, readFile } from "node:fs/promises";
import { Problem } from "../../../shared/model/problem.ts";
import type { Database } from "./database.ts";
import { Sql, sql } from "./sql.ts";

const FOLDER = new URL("../migrations/", import.meta.url);

const LEDGER = "CREATE TABLE IF NOT EXISTS migrations (version UInt32) ENGINE = MergeTree ORDER BY version";

/** A plain MergeTree in a replicated database would share its definition, but not its rows. */
const forReplicas = (statement: string): string =>
  statement.replace(/ENGINE = (\w*MergeTree)/, "ENGINE = Replicated$1");

/** Gives the schema's version. */
export async function migrate(database: Database): Promise<number> {
  const run = (statement: string): Promise<void> =>
    database.command(new Sql(database.replicated ? forReplicas(statement) : statement));

  await run(LEDGER);
  const [{ applied }] = (await database.check(sql`SELECT max(version) AS applied FROM migrations`)) as [
    { applied: number },
  ];
  const files = (await readdir(FOLDER)).sort();
  if (applied > files.length) {
    throw new Problem(
      409,
      `History was written by a newer Logicrail: its schema has version ${applied}, and this one knows ${files.length}. ` +
        "Nothing was changed. Run that version or a later one.",
    );
  }

  for (const file of files.slice(applied)) {
    const text = await readFile(new URL(file, FOLDER), "utf8");
    for (const statement of text.split(/;\s*$/m)) if (statement.trim()) await run(statement);
    await database.command(sql`INSERT INTO migrations SELECT ${Number.parseInt(file, 10)}`);
  }
  return files.length;
}
