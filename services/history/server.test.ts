// History against ClickHouse's HTTP interface, through a relay that checks the password and can misbehave.
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { startClickHouse } from "../../tests/support/clickhouse.ts";
import { tempFolder } from "../../tests/support/folder.ts";
import { startHistory } from "../../tests/support/history.ts";
import { appendToJournal, eventsOf, finishedExecution, planFor } from "../../tests/support/journal.ts";
import { createCertificates } from "../../tests/support/servers/certificates.ts";
import { startWeb } from "../../tests/support/servers/web.ts";
import { startValkey } from "../../tests/support/valkey.ts";

const PASSWORD = "p@ss/w#rd 100%";
const [clickhouse, valkey, certificates] = await Promise.all([startClickHouse(), startValkey(), createCertificates()]);
const folder = tempFolder({ ...certificates });
const [ca, cert, key] = ["ca", "cert", "key"].map((name) => join(folder, name));

/** `meddle` may answer in the server's place. It gets the statement, and a function that sends it on. */
async function startRelay(meddle = (_statement, forward, _request) => forward()) {
  const tls = { ...certificates, requestCert: true, rejectUnauthorized: false };
  const web = await startWeb(async (request, response) => {
    const basic = Buffer.from(request.headers.authorization?.slice(6) ?? "", "base64").toString();
    const isKnown = basic === `app:${PASSWORD}` || request.headers["x-clickhouse-key"] === PASSWORD;
    if (!isKnown && !request.socket.authorized) {
      return void response.writeHead(403).end("Code: 516. DB::Exception: Wrong password. (AUTHENTICATION_FAILED)");
    }
    const forward = (body = request.body) => fetch(new URL(request.url, clickhouse.url), { method: "POST", body });
    const statement = new URL(request.url, web.url).searchParams.get("query") ?? String(request.body);
    const reply = await meddle(statement, forward, request);
    if (reply) response.writeHead(reply.status).end(await reply.text());
    else response.destroy();
  }, tls);
  return (password = PASSWORD, query = `ca=${ca}`) =>
    `https://app:${encodeURIComponent(password)}@localhost:${web.port}/logicrail?${query}`;
}

const started = [];
afterAll(() => Promise.all(started.map((service) => service.stop())));

async function start(database, url) {
  started.push(await startHistory({ LOGICRAIL_REDIS_URL: `${valkey.url}/${database}`, LOGICRAIL_CLICKHOUSE_URL: url }));
  return started.at(-1);
}

async function journal({ redis }, project, count) {
  const executions = Array.from({ length: count }, () => finishedExecution({ plan: planFor(project) }));
  await appendToJournal(redis, { executions, events: executions.map((each) => eventsOf(each, [{}])) });
}

/** Executions, events, and the counts of the emitted edge and the trigger's. */
async function countsOf({ history }, project) {
  const projects = [project];
  const filter = { projects, conditions: [] };
  return [
    (await history.executions({ projects }, { limit: 1 })).total,
    (await history.events(filter, { limit: 1 })).total,
    ...(await history.graph({ ...filter, automatic: true }, 10)).edges.map(({ count }) => count),
  ];
}

test("replicas that start together make one schema, and each reads what any of them was given", async () => {
  const url = (await startRelay())();
  const replicas = await Promise.all([0, 0, 0].map((database) => start(database, url)));
  for (let round = 1; round <= 3; round++) {
    await Promise.all(replicas.map((replica) => journal(replica, "together", 5)));
    const counts = await Promise.all(replicas.map((replica) => countsOf(replica, "together")));
    expect(counts).toEqual(Array(3).fill(Array(4).fill(15 * round)));
  }
});

describe.concurrent("a server", () => {
  test("is reached over TLS with a password or a certificate, and a refusal names its cause", async () => {
    const urlWith = await startRelay();
    await expect(start(1, urlWith("wrong"))).rejects.toThrow(/LOGICRAIL_CLICKHOUSE_URL has it: Wrong password/);
    await expect(start(1, urlWith(PASSWORD, ""))).rejects.toThrow(/LOGICRAIL_CLICKHOUSE_URL has it: .*certificate/);
    await expect(start(1, urlWith(PASSWORD, "ca=/no/such"))).rejects.toThrow(/has it: .*\/no\/such/);
    await expect(start(1, "https://app:p/ss@localhost:1/db")).rejects.toThrow(/percent-encoded/);
    const service = await start(1, urlWith("", `ca=${ca}&cert=${cert}&key=${key}`));
    expect(await service.history.labels(["none"])).toEqual([]);
  });

  test.for(["events", "edges", "executions"])("that loses its reply to the insert of %s has it once", async (table) => {
    let losses = 0;
    const urlWith = await startRelay(async (statement, forward) => {
      const reply = await forward();
      return statement.startsWith(`INSERT INTO ${table} `) && losses++ === 0 ? undefined : reply;
    });
    const service = await start(table.length, urlWith());
    await journal(service, table, 7);
    await expect.poll(() => countsOf(service, table)).toEqual([7, 7, 7, 7]);
    expect(losses).toBe(1);
  });

  test("refuses an insert that arrives after another writer has taken over", async () => {
    let late: (() => Promise<Response>) | undefined;
    const urlWith = await startRelay((statement, forward) => {
      if (late || !statement.startsWith("INSERT INTO events ")) return forward();
      late = forward;
    });
    const service = await start(2, urlWith());
    await journal(service, "late", 3);
    await expect.poll(() => countsOf(service, "late")).toEqual([3, 3, 3, 3]);
    expect(await (await late()).text()).toContain("VIOLATED_CONSTRAINT");
    expect(await countsOf(service, "late")).toEqual([3, 3, 3, 3]);
  });

  test("that is away makes history unready and its queries 503s, and then gets all that waited", async () => {
    let isAway = false;
    const service = await start(3, (await startRelay((_, forward) => (isAway ? undefined : forward())))());
    isAway = true;
    await journal(service, "away", 4);
    await expect(countsOf(service, "away")).rejects.toMatchObject({ status: 503 });
    expect(service.whyNotReady()).toMatch(/cannot store its journal/);
    isAway = false;
    await expect.poll(() => countsOf(service, "away")).toEqual([4, 4, 4, 4]);
    expect(service.whyNotReady()).toBeUndefined();
  });

  // chdb cannot replicate, so this shows only what history asks of a replicated database.
  test("that is replicated gets replicated tables, inserts with a quorum and a token, and a sync before a read", async () => {
    const seen = [];
    const urlWith = await startRelay((statement, forward, { url }) => {
      seen.push(`${statement} ${url}`);
      if (statement.includes("engine = 'Replicated'")) return new Response('{"1":1}\n');
      if (statement.startsWith("SYSTEM SYNC")) return new Response("");
      if (statement.includes("max(version)")) return new Response('{"applied":0}\n');
      return statement.includes("CREATE TABLE") ? forward(statement.replace("= Replicated", "= ")) : forward();
    });
    const service = await start(4, urlWith());
    await journal(service, "replicated", 2);
    expect(await service.history.labels(["replicated"])).toMatchObject([{ count: 2 }]);
    const tables = seen.filter((each) => each.includes("CREATE TABLE"));
    expect(tables).toEqual(Array(4).fill(expect.stringMatching(/ENGINE = Replicated\w*MergeTree/)));
    const inserts = seen.filter((each) => each.includes("FORMAT Native"));
    expect(inserts).toEqual(Array(3).fill(expect.stringMatching(/(?=.*insert_quorum=auto).*deduplication_token=\w/)));
    expect(seen.slice(seen.indexOf(inserts[2])).filter((each) => each.startsWith("SYSTEM SYNC"))).toHaveLength(3);
  });
});
