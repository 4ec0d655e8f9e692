import { runInNewContext } from "node:vm";
import mysql from "node-sql-parser/build/mysql.js";
import type { Tables } from "./tables.ts";

/** The parser backtracks, and a few nested brackets can keep it busy for minutes. */
const MAX_PARSE_MS = 500;

const parser = new mysql.Parser();

export function findTables(statement: string): Tables {
  const parse = (): mysql.TableColumnAst => parser.parse(statement, { database: "mysql" });
  const { tableList, ast }: mysql.TableColumnAst = runInNewContext("parse()", { parse }, { timeout: MAX_PARSE_MS });
  const withQueries = new Set<string>();
  JSON.stringify(ast, (key, value) => {
    if (key === "type" && value === "call") throw new Error("The tables of a procedure cannot be told");
    if (key === "with") for (const query of value ?? []) withQueries.add(query.name.value);
    return value;
  });

  const tables: Tables = { read: [], write: [] };
  for (const entry of tableList) {
    const [action, schema, table = ""] = entry.split("::");
    if (schema === "null" && withQueries.has(table)) continue;
    tables[action === "select" ? "read" : "write"].push(schema === "null" ? table : `${schema}.${table}`);
  }
  return tables;
}
