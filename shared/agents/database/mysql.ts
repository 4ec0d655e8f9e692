import type { Socket } from "node:net";
import mysql from "mysql2";
import { failure } from "../error.ts";
import { CONNECT_TIMEOUT_MS } from "../reach/guarded-socket.ts";
import type { Reach } from "../reach/reach.ts";
import type { Column, DatabaseServer, OpenConnection, SqlConnection } from "./driver.ts";
import { readInteger, readJson, readTimestamp } from "./values.ts";

const SESSION = "set names utf8mb4, time_zone = '+00:00'";
const KILL_TIMEOUT_MS = 2000;
const BINARY_CHARSET = 63;
/** `IN ()` is a syntax error, and `NOT IN (NULL)` holds for no row. */
const EMPTY_LIST = mysql.raw("select null from dual where false");
const REFUSED_ISO_TIME = /^Incorrect \w+ value: '[\d-]+T[\d:.]+Z'/;
const DEADLOCK = "ER_LOCK_DEADLOCK";

/** SQL's names for the protocol's types, where they differ. A pair is for text and for bytes. */
const TYPE_NAMES: Record<string, string | [string, string]> = {
  TINY: "tinyint",
  SHORT: "smallint",
  INT24: "mediumint",
  LONG: "int",
  LONGLONG: "bigint",
  NEWDECIMAL: "decimal",
  STRING: ["char", "binary"],
  VARCHAR: ["varchar", "varbinary"],
  VAR_STRING: ["varchar", "varbinary"],
  TINY_BLOB: ["text", "blob"],
  BLOB: ["text", "blob"],
  MEDIUM_BLOB: ["text", "blob"],
  LONG_BLOB: ["text", "blob"],
};
const READERS: Record<string, (text: string) => unknown> = {
  bigint: readInteger,
  json: readJson,
  datetime: readTimestamp,
  timestamp: readTimestamp,
};

function columnOf({ name, columnType = 0, characterSet, extendedFormat }: mysql.FieldPacket): Column {
  const own: string = extendedFormat === "json" ? "JSON" : (Reflect.get(mysql.Types, columnType) ?? "unknown");
  const known = TYPE_NAMES[own] ?? own.toLowerCase();
  const isBytes = Array.isArray(known) ? characterSet === BINARY_CHARSET : known === "bit";
  const type = Array.isArray(known) ? known[isBytes ? 1 : 0] : known;
  return { name, type, holds: isBytes ? "bytes" : undefined };
}

function connect({ host, port, username, password, database, tls }: DatabaseServer, reach: Reach): mysql.Connection {
  return mysql.createConnection({
    host,
    port,
    user: username,
    password,
    database,
    stream: () => reach.connect(host, port),
    ssl: tls && { ca: tls.ca, cert: tls.cert, key: tls.key, rejectUnauthorized: true, verifyIdentity: true },
    // MySQL 8's usual sign-in cannot work without either TLS or this.
    allowPublicKeyRetrieval: !tls,
    // Otherwise the server may ask for any file of this machine.
    flags: ["-LOCAL_FILES"],
    connectTimeout: CONNECT_TIMEOUT_MS,
    timezone: "Z",
    rowsAsArray: true,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
    bigNumberStrings: true,
    trace: false,
  });
}

const socketOf = (connection: mysql.Connection): Socket => Reflect.get(connection, "stream");

/** The server would run a statement to its end, and hold its locks, though nobody waits for it. */
async function kill(threadId: number, server: DatabaseServer, reach: Reach): Promise<void> {
  const killer = connect(server, reach).on("error", () => {});
  await new Promise((done) => {
    setTimeout(done, KILL_TIMEOUT_MS).unref();
    killer.query("kill ?", [threadId], done);
  });
  killer.destroy();
  socketOf(killer).destroy();
}

export const open: OpenConnection = async (server, reach) => {
  const connection = connect(server, reach);
  let isOpen = true;
  let isDeadlocked = false;
  let closing: Promise<void> | undefined;
  let failStep: ((error: Error) => void) | undefined;
  function breakOff(error: Error): void {
    isOpen = false;
    failStep?.(error);
  }
  connection.on("error", breakOff);

  const step = <Value>(begin: (done: (error?: Error | null, value?: Value) => void) => void): Promise<Value> =>
    new Promise((resolve, reject) => {
      const done = (error?: Error | null, value?: Value): void => {
        failStep = undefined;
        if (error) reject(error);
        else resolve(value as Value);
      };
      failStep = done;
      begin(done);
    });

  const run: SqlConnection["run"] = (sql, params, sink) =>
    step((done) => {
      const result: { affected: number; insertId?: unknown } = { affected: 0 };
      let readers: (((text: string) => unknown) | undefined)[] = [];
      let refusal: mysql.QueryError | undefined;
      connection
        .query(
          sql,
          params.map((param) => (Array.isArray(param) && param.length === 0 ? EMPTY_LIST : param)),
        )
        .on("fields", (fields?: mysql.FieldPacket[]) => {
          const columns = fields?.map(columnOf);
          readers = columns?.map(({ type }) => READERS[type]) ?? [];
          if (columns) sink?.columns(columns);
        })
        .on("result", (row: unknown[] | mysql.ResultSetHeader) => {
          if (!Array.isArray(row))
            return void Object.assign(result, { affected: row.affectedRows, insertId: row.insertId || undefined });
          for (let index = 0; index < row.length; index++) {
            const read = readers[index];
            if (read && row[index] !== null) row[index] = read(row[index] as string);
          }
          result.affected++;
          sink?.row(row);
        })
        .on("error", (error: mysql.QueryError) => {
          refusal = error;
          if (REFUSED_ISO_TIME.test(error.message)) error.message += "; pass a Date, or write +00:00 for the Z";
          if (error.fatal) breakOff(error);
        })
        .on("end", () => {
          isDeadlocked = refusal?.code === DEADLOCK;
          done(refusal, result);
        });
    });

  function close(): Promise<void> {
    closing ??= failStep && connection.threadId ? kill(connection.threadId, server, reach) : Promise.resolve();
    breakOff(failure("PROTOCOL_CONNECTION_LOST", "the connection was closed"));
    connection.destroy();
    socketOf(connection).destroy();
    return closing;
  }

  try {
    await step((done) => connection.connect(done));
    await run(SESSION, []);
  } catch (error) {
    void close();
    const { code, message } = error as mysql.QueryError;
    throw code === "HANDSHAKE_NO_SSL_SUPPORT"
      ? failure("NO_TLS", `${message}; to do without, add ?sslmode=disable to the url`)
      : error;
  }

  return {
    input: socketOf(connection),
    run,
    hasLostTransaction: () => isDeadlocked,
    async reset(trace) {
      // Only signing in again also undoes USE and SET ROLE.
      await step((done) => (trace === "lasting" ? connection.changeUser({}, done) : connection.reset(done)));
      await run(SESSION, []);
    },
    isUsable: () => isOpen,
    close,
  };
};
