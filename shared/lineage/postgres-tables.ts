import { parse } from "libpg-query";
import type { Tables } from "./tables.ts";

/** The parts of PostgreSQL's parse tree that name tables. */
interface TreeNode {
  relname?: string;
  schemaname?: string;
  withClause?: { recursive?: boolean; ctes: { CommonTableExpr: { ctename: string } }[] };
  removeType?: string;
  objects?: { List: { items: { String: { sval: string } }[] } }[];
}

/** Statements whose tables only the server knows. */
const OPAQUE = new Set(["CallStmt", "DoStmt", "ExecuteStmt"]);
/** Parts that name tables without moving data. */
const IGNORED = new Set(["withClause", "lockingClause", "pktable", "LockStmt", "VacuumStmt", "GrantStmt"]);
/** The members that hold a statement's target. */
const TARGETS = new Set(["relation", "relations", "rel", "view"]);

const nameOf = (parts: (string | undefined)[]): string =>
  parts.filter((part, index) => part && (part !== "public" || index === parts.length - 1)).join(".");

export async function findTables(statement: string): Promise<Tables> {
  const tables: Tables = { read: [], write: [] };

  function visit(value: unknown, access: keyof Tables, outerQueries: string[]): void {
    if (typeof value !== "object" || value === null) return;
    const { relname, schemaname, withClause, removeType, objects = [] } = value as TreeNode;
    if (relname && (access === "write" || schemaname || !outerQueries.includes(relname))) {
      tables[access].push(nameOf([schemaname, relname]));
    }
    if (removeType === "OBJECT_TABLE") {
      tables.write.push(...objects.map(({ List }) => nameOf(List.items.map((item) => item.String.sval))));
    }
    // A WITH query hides a table of its name from the queries after it, and with RECURSIVE from all of them.
    const named = withClause?.ctes.map((query) => query.CommonTableExpr.ctename) ?? [];
    withClause?.ctes.forEach((query, index) => {
      visit(query, "read", [...outerQueries, ...(withClause.recursive ? named : named.slice(0, index))]);
    });
    for (const [key, child] of Object.entries(value)) {
      if (OPAQUE.has(key)) throw new Error(`The tables of a ${key} cannot be told`);
      if (IGNORED.has(key)) continue;
      if (key === "CopyStmt" && !child.is_from) visit([child.relation, child.query], "read", []);
      else visit(child, TARGETS.has(key) ? "write" : access, [...outerQueries, ...named]);
    }
  }

  visit(await parse(statement), "read", []);
  return tables;
}
