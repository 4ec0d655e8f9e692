import { once } from "node:events";
import pg from "pg";
import { failure } from "../error.ts";
import { CONNECT_TIMEOUT_MS } from "../reach/guarded-socket.ts";
import type { Reach } from "../reach/reach.ts";
import type { Column, DatabaseServer, OpenConnection, RowSink, SqlConnection } from "./driver.ts";
import { mapNested, readInteger, readJson, readTimestamp } from "./values.ts";

const CANCEL_REQUEST_CODE = 80_877_102;
const CANCEL_TIMEOUT_MS = 2000;
const TEXT_ARRAY = 1009;
const ROW_COUNT = /^(?:INSERT \d+|UPDATE|DELETE|MERGE|SELECT|COPY) (\d+)$/;

/** Every type but those of tables' rows, and the element type of each array. */
const TYPES = `select t.oid, t.typname, e.typname from pg_catalog.pg_type t
  left join pg_catalog.pg_type e on e.oid = t.typelem and t.typname like '\\_%' and t.typdelim = ','
  where t.typrelid = 0 and coalesce(e.typrelid, 0) = 0`;

type Read = (text: string) => unknown;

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

type Type = Omit<Column, "name"> & { read?: Read };

function typeOf(name: string, element: string | null): Type {
  const read = READERS.get(element ?? name);
  const holds = HOLDS.get(element ?? name);
  if (!element) return { type: name, holds, read };
  return { type: `${element}[]`, holds, read: read ? (text) => mapNested(readArray(text), read) : readArray };
}

/** Hands each row on as it arrives, where the driver's own query would gather them all as objects. */
class Statement extends pg.Query {
  tag = "";
  sink: RowSink | undefined;
  known = new Map<number, Type>();
  #readers: (Read | undefined)[] = [];

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    const types = fields.map(({ dataTypeID }): Type => this.known.get(dataTypeID) ?? { type: `oid ${dataTypeID}` });
    this.#readers = types.map(({ read }) => read);
    this.sink?.columns(types.map(({ type, holds }, index) => ({ name: fields[index]?.name as string, type, holds })));
  }

  handleDataRow({ fields }: { fields: unknown[] }): void {
    if (!this.sink) return;
    for (let index = 0; index < fields.length; index++) {
      const read = this.#readers[index];
      if (read && fields[index] !== null) fields[index] = read(fields[index] as string);
    }
    this.sink.row(fields);
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.tag = text;
  }
}

/** Closing the socket is not enough: the server would notice only when it next writes, and hold its locks till then. */
async function cancel(client: pg.Client, { host, port }: DatabaseServer, reach: Reach): Promise<void> {
  const { processID, secretKey } = client as unknown as { processID: number; secretKey: number };
  const request = Buffer.alloc(16);
  for (const [index, value] of [16, CANCEL_REQUEST_CODE, processID, secretKey].entries())
    request.writeInt32BE(value, index * 4);
  const socket = reach.connect(host, port).resume();
  socket.write(request);
  await once(socket, "close", { signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) }).catch(() => socket.destroy());
}

export const open: OpenConnection = async (server, reach) => {
  const { searchParams } = server.url;
  const client = new pg.Client({
    host: server.host,
    port: server.port,
    user: server.username,
    // A function, so that the driver does not fall back on PGPASSWORD or the operator's ~/.pgpass.
    password: () => server.password ?? "",
    database: server.database ?? server.username,
    ssl: server.tls ? { ...server.tls } : false,
    enableChannelBinding: true,
    application_name: searchParams.get("application_name") ?? "logicrail",
    options: `-c TimeZone=UTC -c DateStyle=ISO ${searchParams.get("options") ?? ""}`.trim(),
    stream: reach.socket,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  });
  const known = new Map<number, Type>();
  let isOpen = true;
  let isBusy = false;
  let closing: Promise<void> | undefined;
  client.on("error", () => {
    isOpen = false;
  });

  const run: SqlConnection["run"] = (sql, params, sink) =>
    new Promise((resolve, reject) => {
      isBusy = true;
      const values = params.map((param) =>
        mapNested(param, (each: unknown) => (each instanceof Date ? each.toISOString() : each)),
      );
      const statement = new Statement(sql, values, (error?: Error & { severity?: string; detail?: string }) => {
        isBusy = false;
        if (error) {
          if (error.severity !== "ERROR") isOpen = false;
          if (error.detail) error.message += `. ${error.detail}`;
          reject(error);
        } else if (statement.tag === "ROLLBACK" && /^\s*(commit|end)\b/i.test(sql)) {
          reject(failure("25P02", "the transaction was rolled back, because one of its statements had failed"));
        } else {
          resolve({ affected: Number(ROW_COUNT.exec(statement.tag)?.[1] ?? 0) });
        }
      });
      statement.sink = sink;
      statement.known = known;
      client.query(statement);
    });

  try {
    await client.connect();
    const row = ([oid, name, element]: unknown[]): unknown =>
      known.set(Number(oid), typeOf(name as string, element as string));
    await run(TYPES, [], { columns() {}, row });
  } catch (error) {
    client.connection.stream.destroy();
    const { message } = error as Error;
    throw message.includes("not support SSL")
      ? failure("NO_TLS", `${message}; to do without, add ?sslmode=disable to the url`)
      : error;
  }

  return {
    input: client.connection.stream,
    run,
    // PostgreSQL itself refuses every statement of a failed transaction.
    hasLostTransaction: () => false,
    async reset(trace) {
      if (trace === "passing") return void (await run("discard all", []));
      // The status that the driver knows is out of date just after an error.
      await run("", []);
      if (client.getTransactionStatus() !== "I") await run("rollback", []);
      await run("discard all", []);
    },
    isUsable: () => isOpen,
    close() {
      isOpen = false;
      closing ??= isBusy ? cancel(client, server, reach) : Promise.resolve();
      client.end().catch(() => {});
      client.connection.stream.destroy();
      return closing;
    },
  };
};
