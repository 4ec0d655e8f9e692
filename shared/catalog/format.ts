import { deflateSync, inflateSync } from "node:zlib";
import { Problem } from "../model/problem.ts";

/** The version of everything that layout.ts names. */
export const CATALOG_FORMAT = 1;

export function requireKnownFormat(format: number): void {
  if (format <= CATALOG_FORMAT) return;
  throw new Problem(
    409,
    `The catalog was written by a newer Logicrail, in format ${format}; this one reads format ${CATALOG_FORMAT}. Upgrade Logicrail.`,
  );
}

/** A byte for the format, then deflated JSON. Redis holds every revision in memory, so large values are kept small. */
export const pack = (value: unknown): Buffer =>
  Buffer.concat([Buffer.of(CATALOG_FORMAT), deflateSync(JSON.stringify(value))]);

export function unpack<Value>(packed: Buffer): Value {
  requireKnownFormat(packed.readUint8());
  return JSON.parse(inflateSync(packed.subarray(1)).toString());
}
