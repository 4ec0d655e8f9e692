import pg from "pg";
import type { Column } from "./driver.ts";
import { mapNested, readInteger, readJson, readTimestamp } from "./values.ts";

const TEXT_ARRAY = 1009;

/** Every type but those of tables' rows, and the element type of each array. */
export const TYPES_AFTER = `select t.oid, t.typname, e.typname from pg_catalog.pg_type t
  left join pg_catalog.pg_type e on e.oid = t.typelem and t.typname like '\\_%' and t.typdelim = ','
  where t.typrelid = 0 and coalesce(e.typrelid, 0) = 0 and t.oid > $1`;

export type Read = (text: string) => unknown;

const READERS = new Map<string, Read>([
  ["bool", (text) => text === "t"],
  ["int2", Number],
  ["int4", Number],
  ["oid", Number],
  ["int8", readInteger],
  ["float4", readFloat],
  ["float8", readFloat],
  ["json", readJson],
  ["jsonb", readJson],
  ["timestamp", readTimestamp],
  ["timestamptz", readTimestamp],
  ["bytea", pg.types.getTypeParser(pg.types.builtins.BYTEA)],
]);
const HOLDS = new Map<string, Column["holds"]>([
  ["bytea", "bytes"],
  ["float4", "floats"],
  ["float8", "floats"],
]);
const readArray: Read = pg.types.getTypeParser(TEXT_ARRAY as number);

function readFloat(text: string): number | string {
  const value = Number(text);
  return Number.isFinite(value) ? value : text;
}

export type Type = Omit<Column, "name"> & { read?: Read };

export function typeOf(name: string, element: string | null): Type {
  const read = READERS.get(element ?? name);
  const holds = HOLDS.get(element ?? name);
  if (!element) return { type: name, holds, read };
  return { type: `${element}[]`, holds, read: read ? (text) => mapNested(readArray(text), read) : readArray };
}
