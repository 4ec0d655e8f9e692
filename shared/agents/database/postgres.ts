import { once } from "node:events";
import pg from "pg";
import { failure } from "../error.ts";
import { CONNECT_TIMEOUT_MS } from "../reach/guarded-socket.ts";
import type { Reach } from "../reach/reach.ts";
import type { DatabaseServer, OpenConnection, RowSink, SqlConnection } from "./driver.ts";
import { type Read, TYPES_AFTER, type Type, typeOf } from "./postgres-types.ts";
import { mapNested } from "./values.ts";

const CANCEL_REQUEST_CODE = 80_877_102;
const CANCEL_TIMEOUT_MS = 2000;
/** The protocol counts them in 16 bits, and the driver lets the count wrap around. */
const MAX_PARAMETERS = 65_535;
/** How long a type that another session has made may stay unknown to this one. */
const TYPES_FRESH_MS = 1000;
const MAKES_TYPES = /^CREATE (?:TYPE|DOMAIN|EXTENSION)/;
const ROW_COUNT = /^(?:INSERT \d+|UPDATE|DELETE|MERGE|SELECT|COPY) (\d+)$/;

/** Hands each row on as it arrives, where the driver's own query would gather them all as objects. */
class Statement extends pg.Query {
  tag = "";
  hasCopied = false;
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

  handleCopyData(): void {
    this.hasCopied = true;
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
  let lastType = 0;
  let typesReadAt = 0;
  let mayHaveNewTypes = false;
  let isOpen = true;
  let isBusy = false;
  let closing: Promise<void> | undefined;
  client.on("error", () => {
    isOpen = false;
  });

  const send: SqlConnection["run"] = (sql, params, sink) =>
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
        } else if (statement.hasCopied) {
          reject(failure("0A000", "COPY TO STDOUT is not supported; stream a SELECT"));
        } else {
          mayHaveNewTypes ||= MAKES_TYPES.test(statement.tag);
          resolve({ affected: Number(ROW_COUNT.exec(statement.tag)?.[1] ?? 0) });
        }
      });
      statement.sink = sink;
      statement.known = known;
      client.query(statement);
    });

  async function readNewTypes(): Promise<void> {
    function row([oid, name, element]: unknown[]): void {
      known.set(Number(oid), typeOf(name as string, element as string));
      lastType = Math.max(lastType, Number(oid));
    }
    mayHaveNewTypes = false;
    typesReadAt = Date.now();
    await send(TYPES_AFTER, [lastType], { columns() {}, row });
  }

  const run: SqlConnection["run"] = (sql, params, sink) => {
    if (params.length > MAX_PARAMETERS) {
      return Promise.reject(new TypeError("a statement may have 65,535 parameters; pass arrays, and unnest them"));
    }
    // Inside a transaction, a query of ours would come before the user's SET TRANSACTION.
    const isDue = Date.now() - typesReadAt > TYPES_FRESH_MS && client.getTransactionStatus() === "I";
    return mayHaveNewTypes || isDue ? readNewTypes().then(() => send(sql, params, sink)) : send(sql, params, sink);
  };

  try {
    await client.connect();
    await readNewTypes();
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
      if (trace === "passing") return void (await send("discard all", []));
      // The status that the driver knows is out of date just after an error.
      await send("", []);
      if (client.getTransactionStatus() !== "I") await send("rollback", []);
      await send("discard all", []);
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
