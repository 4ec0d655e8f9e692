import type { Readable } from "node:stream";
import type { Pooled } from "../pool.ts";
import type { Reach } from "../reach/reach.ts";
import type { ServerUrl } from "../server-url.ts";
import type { TlsOptions } from "../tls.ts";

export interface Column {
  name: string;
  /** The database's own name for it, in lower case. */
  type: string;
  /** Its values cannot be JSON: they hold bytes, or floats that may not be finite. */
  holds?: "bytes" | "floats";
}

/** Gets a statement's result. If there are several, each starts with `columns`. */
export interface RowSink {
  columns(columns: Column[]): void;
  row(values: unknown[]): void;
}

/**
 * What a statement may leave behind on its connection. `passing`: only what the next statement does not rely on, such
 * as a sequence's last value. `lasting`: anything, such as a setting, a lock or a temporary table.
 */
export type Trace = "none" | "passing" | "lasting";

export interface SqlConnection extends Pooled {
  /** What the server sends, after TLS. */
  input: Readable;
  /** One at a time. `insertId` is MySQL's `LAST_INSERT_ID()`, if the statement set it. */
  run(sql: string, params: unknown[], sink?: RowSink): Promise<{ affected: number; insertId?: unknown }>;
  /** Whether the last failure made the server give up the transaction. */
  hasLostTransaction(): boolean;
  /** Rolls back, and puts the session back as it was when it was opened. */
  reset(trace: Trace): Promise<void>;
}

export interface DatabaseServer extends ServerUrl {
  username: string;
  database: string | undefined;
  tls: TlsOptions | undefined;
}

export type OpenConnection = (server: DatabaseServer, reach: Reach) => Promise<SqlConnection>;
