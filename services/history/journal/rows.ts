import type { Block } from "../clickhouse/native.ts";
import type { Sql } from "../clickhouse/sql.ts";

/** Rows that ClickHouse stores whole or not at all. */
export interface Rows {
  table: string;
  /** Roughly, in bytes. */
  size: number;
  /** Gives a row if these rows were stored. */
  proof(): Sql;
  block(): Block;
}
