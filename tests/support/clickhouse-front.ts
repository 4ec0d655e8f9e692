// A ClickHouse server for tests: as much of its HTTP interface as the product's client uses, in front of chdb. Like a
// server, it finishes an insert whose client has gone, and runs no two statements with one query id at once.
// Usage: node clickhouse-front.ts FOLDER PORT
import { rm, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { Session } from "chdb";

const [folder, port] = process.argv.slice(2);
const NOT_SETTINGS = /^(query|query_id|database|default_format|wait_end_of_query|.*http.*)$/;

const running = new Set<string>();
/** chdb keeps settings on a connection, so there is a set of idle ones for each combination. */
const idle = new Map<string, Session[]>();

async function run(statement: string, parameters: URLSearchParams): Promise<Uint8Array> {
  const settings = [...parameters].filter(([name]) => !NOT_SETTINGS.test(name));
  const preamble = ["USE logicrail", ...settings.map(([name, value]) => `SET ${name} = '${value}'`)].join(";");
  const sessions = idle.get(preamble) ?? [];
  idle.set(preamble, sessions);
  let session = sessions.pop();
  if (!session) {
    session = new Session(folder);
    await session.queryAsync(preamble);
  }
  try {
    return (
      await session.queryAsync(statement, { format: parameters.get("default_format") ?? "TabSeparated" })
    ).bytes();
  } finally {
    sessions.push(session);
  }
}

async function answer(request: IncomingMessage): Promise<Uint8Array> {
  const { searchParams } = new URL(request.url ?? "", "http://front");
  const id = searchParams.get("query_id") ?? crypto.randomUUID();
  if (running.has(id)) {
    throw new Error(`Code: 216. DB::Exception: Query ${id} is running. (QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING)`);
  }
  running.add(id);
  const file = `${folder}/${crypto.randomUUID()}.body`;
  try {
    const insert = searchParams.get("query");
    if (!insert) return await run(await text(request), searchParams);
    // chdb takes only text with a statement.
    await writeFile(file, request);
    return await run(insert.replace("FORMAT", `FROM INFILE '${file}' FORMAT`), searchParams);
  } finally {
    running.delete(id);
    await rm(file, { force: true });
  }
}

new Session(folder).query("CREATE DATABASE IF NOT EXISTS logicrail");
createServer({ keepAliveTimeout: 10_000 }, (request, response) =>
  answer(request).then(
    (body) => response.end(body),
    (error: Error) => response.writeHead(500).end(error.message),
  ),
).listen(Number(port), "127.0.0.1");
