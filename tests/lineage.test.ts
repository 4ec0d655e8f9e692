// History and lineage as users meet them: through logic, the control API and the CLI.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { startChild } from "./support/child.ts";
import { BIN, ROOT } from "./support/cli.ts";
import { tempFolder } from "./support/folder.ts";
import { startProduct } from "./support/product.ts";
import { startKafka } from "./support/servers/kafka.ts";
import { startPostgres } from "./support/servers/postgres.ts";
import { startWeb } from "./support/servers/web.ts";

const filesRoot = tempFolder({ "in/orders.csv": "id\n1\n" });
const [kafka, postgres, crm, openlineage] = await Promise.all([
  startKafka(),
  startPostgres(),
  startWeb(() => ({})),
  startWeb(() => ({})),
]);
const route = (name, more) => ({
  type: "http",
  method: "POST",
  path: `/${name}`,
  auth: "public",
  processes: [name],
  ...more,
});

const NOTES = {
  "logicrail.yaml": {
    project: "notes",
    shareEventsWith: ["reader"],
    processes: { note: { logic: ["note.js"] } },
    triggers: { note: route("note") },
  },
  "note.js": `export async function main({ log = "noted", from = "a", to = "b", label, fail }) {
    LoggingAgent.info(log);
    await EventAgent.emit([{ labelName: label ?? "Noted", sourceDID: from, targetDID: to, meta: log }]);
    if (fail === "never") await EventAgent.emit([{ labelName: "Unseen", sourceDID: from, targetDID: to }]);
    if (fail) throw new Error(fail);
    return { log };
  }`,
};

let product;
beforeAll(async () => {
  product = await startProduct({
    projects: [NOTES, ...["insurance", "kitchen"].map((name) => join(ROOT, "examples", name))],
    env: { LOGICRAIL_FILES_ROOT: filesRoot, LOGICRAIL_OPENLINEAGE_URL: openlineage.url },
  });
});

const post = async (path, json) => (await product.gateway(path, { json })).body;
const note = async (json) => (await post("/note", json))._metadata.executionId;
const get = async (path, query) => (await product.api(`${path}?${new URLSearchParams(query)}`)).body;
const linesOf = ({ edges }) => edges.map(({ source, label, target }) => `${source} -${label}-> ${target}`).sort();

async function cli(...args) {
  const { code, stdout, stderr } = await product.cli(args);
  expect(code, stderr).toBe(0);
  return stdout;
}

describe.concurrent("lineage", () => {
  test("shows what each data process read and wrote, with no emit in any logic", async ({ expect }) => {
    await postgres.query(
      "create table prices (id int); create table sales (id int); create procedure tidy() language sql as 'select 1'",
    );
    await product.api("/projects/flow/secrets/CRM", { method: "PUT", json: { value: "hunter2" } });
    await product.deploy({
      "logicrail.yaml": {
        project: "flow",
        agents: {
          db: { type: "database", url: postgres.url },
          drops: { type: "files", url: `file://${filesRoot}` },
          crm: { type: "http", url: `${crm.url}/api`, headers: { authorization: "Bearer $" + "{secret.CRM}" } },
          bus: kafka.agent,
        },
        processes: {
          load: { logic: [{ file: "load.js", agents: ["db", "drops", "crm"] }] },
          announce: { logic: [{ file: "announce.js", agents: ["bus"] }] },
          listen: { logic: ["listen.js"] },
        },
        triggers: {
          load: route("load"),
          drop: { type: "file", agent: "drops", match: "in/*", every: "1s", existing: true, processes: ["listen"] },
          sales: { type: "kafka", agent: "bus", topic: "sales", processes: ["listen"] },
        },
      },
      "load.js": `export async function main() {
        const db = await DatabaseAgent.acquire("db");
        await db.execute("insert into sales select id from prices where id <> $1", [7]);
        await db.execute("call tidy()");
        const drops = await FileStorageAgent.acquire("drops");
        await drops.simplePut("out.csv", await drops.simpleGet("in/orders.csv"));
        await (await HttpAgent.acquire("crm")).fetch("/people?token=abc123");
        await ProcessAgent.invoke("announce", {}, { wait: true });
        return { found: (await EventAgent.search({})).total };
      }`,
      "announce.js": `export const main = async () => (await KafkaAgent.acquire("bus")).send("sales", [{ value: "{}" }]);`,
      "listen.js": "export const main = () => ({});",
    });
    const { data, _metadata } = await post("/load?secret=abc123", {});
    expect(data).toEqual({ found: 0 });

    const database = `postgres://127.0.0.1:${postgres.port}/postgres`;
    const topic = `topic:kafka://${kafka.agent.brokers[0]}/sales`;
    const edges = [
      "route:POST /load -triggers-> process:flow/load",
      `table:${database}/prices -read by-> process:flow/load`,
      `process:flow/load -writes-> table:${database}/sales`,
      `process:flow/load -writes-> database:${database}`,
      `file:file://${filesRoot}/in/orders.csv -read by-> process:flow/load`,
      `process:flow/load -writes-> file:file://${filesRoot}/out.csv`,
      `http:${crm.url}/api -read by-> process:flow/load`,
      "process:flow/load -triggers-> process:flow/announce",
      `process:flow/announce -writes-> ${topic}`,
      `${topic} -triggers-> process:flow/listen`,
      `file:file://${filesRoot}/in/orders.csv -triggers-> process:flow/listen`,
    ];
    await expect
      .poll(async () => linesOf(await get("/lineage", { project: "flow" })), { interval: 250 })
      .toEqual(edges.toSorted());
    expect(linesOf(await get("/lineage", { node: "route:POST /load", direction: "downstream" }))).toContain(edges[9]);
    expect(linesOf(await get("/lineage", { execution: _metadata.executionId }))).toEqual(edges.slice(0, 7).sort());

    expect((await get("/events", { project: "flow" })).total).toBe(0);
    expect((await get("/lineage", { project: "flow", automatic: false })).edges).toEqual([]);
    expect((await get("/events", { type: "automatic", target: `table:${database}/sales` })).items).toMatchObject([
      { executionId: _metadata.executionId, logicIdentityContext: { name: "load.js" } },
    ]);
    expect((await get("/events", { type: "automatic", source: "route:POST /load" })).items).toMatchObject([
      { executionId: _metadata.executionId, dataProcessIdentityContext: { name: "load" } },
    ]);

    const runs = () =>
      openlineage.seen.map(({ body }) => JSON.parse(body)).filter(({ job }) => job.name === "flow/load");
    await expect.poll(() => runs().map(({ eventType }) => eventType)).toEqual(["START", "COMPLETE"]);
    expect(runs()[1].outputs).toContainEqual({
      namespace: `postgres://127.0.0.1:${postgres.port}`,
      name: "postgres.public.sales",
    });
  });

  test("in the kitchen finds the dish that nobody prepares, and prints as a tree and in each format", async () => {
    await post("/kitchen/staff", { name: "Ada", dishes: ["Risotto", "Salad"] });
    expect((await post("/kitchen/orders", { order: 1, dishes: ["Risotto", "Tiramisu"] })).data.dishes).toEqual([
      { dish: "Risotto", cooks: ["Ada"] },
      { dish: "Tiramisu", cooks: [] },
    ]);
    const [gaps, tree, nodes, mermaid, dot, csv, ndjson] = await Promise.all([
      cli("lineage", "gaps", "--has", "Orders", "--side", "target", "--lacks", "Prepares"),
      cli("lineage", "dish:Risotto"),
      cli("lineage", "nodes", "dish:"),
      ...["mermaid", "dot", "csv", "ndjson"].map((format) => cli("lineage", "--label", "Orders", "--format", format)),
    ]);
    expect(gaps).toBe("dish:Tiramisu\n");
    expect(tree).toBe("dish:Risotto (upstream)\n├─ ← Prepares cook:Ada\n└─ ← Orders order:1\n");
    expect(nodes).toBe("dish:Risotto\ndish:Salad\ndish:Tiramisu\n");
    expect(mermaid).toMatch(/^flowchart LR\n {2}n0\["order#58;1"\]\n.*n0 -->\|"Orders"\| n2\n$/s);
    expect(dot).toMatch(/^digraph lineage \{.*n0 \[label="order:1"\];.*n0 -> n2 \[label="Orders"\];\n\}\n$/s);
    expect(csv).toBe(
      "source,target,label,type,count\norder:1,dish:Risotto,Orders,default,1\norder:1,dish:Tiramisu,Orders,default,1\n",
    );
    expect(
      ndjson
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).target),
    ).toEqual(["dish:Risotto", "dish:Tiramisu"]);
  });

  test("in insurance leads from an applicant to the agent who was given the open request", async () => {
    const apply = (requestID) =>
      post("/insurance/applications", [{ requestID, policyCode: "HOME", applicantID: "A-7" }]);
    const assign = async (...agents) => (await post("/insurance/assignments", { agents })).data.result.assigned;
    await apply("R-1");
    expect(await assign("Kim")).toEqual([{ requestID: "R-1", policyCode: "HOME", agentID: "Kim" }]);
    await apply("R-2");
    const open = { has: "EventPolicyRequest", side: "target", lacks: "EventPolicyAssignment" };
    expect((await get("/lineage/gaps", open)).items).toEqual([{ id: "R-2" }]);
    expect(await assign("Lee", "Kim")).toMatchObject([{ requestID: "R-2", agentID: "Lee" }]);
    expect(await assign("Kim")).toEqual([]);
    expect(linesOf(await get("/lineage", { node: "Lee", direction: "upstream" }))).toEqual([
      "A-7 -EventPolicyRequest-> R-2",
      "R-2 -EventPolicyAssignment-> Lee",
    ]);
  });

  test("is searched by the projects that it is shared with, and no others", async () => {
    await note({ from: "shared", to: "=1+1", log: 'say "hi"' });
    const counts = ["reader", "outsider"].map(async (project) => {
      await product.deploy({
        "logicrail.yaml": {
          project,
          processes: { [project]: { logic: ["find.js"], aggregator: "reply.js" } },
          triggers: { in: route(project) },
        },
        "find.js": `async function run(ctx) {
          const found = await ctx.agents.eventStore.search({ queries: [{ Term: { field: "source_digital_identity", value: "shared" } }] });
          await ctx.agents.sessionStorage.putJson("total", found.total);
        }`,
        "reply.js": `async function run(ctx) { ctx.agents.result.finalize(await ctx.agents.sessionStorage.get("total")); }`,
      });
      return (await post(`/${project}`, {})).data;
    });
    expect(await Promise.all(counts)).toEqual([1, 0]);
    expect(await cli("events", "--source", "shared", "--format", "csv")).toContain(
      `,notes,shared,Noted,'=1+1,"say ""hi""",`,
    );
  });

  test("lists the labels in a logic's code, and those that it made up as it ran", async () => {
    await note({ label: "Invented" });
    const { items } = await get("/events/labels", { project: "notes" });
    expect(items.filter(({ label }) => label !== "Noted")).toMatchObject([
      { label: "Invented", process: "note", logic: "note.js", inCode: false, count: 1 },
      { label: "Unseen", inCode: true, count: 0, lastAt: null },
    ]);
  });

  test.for([
    ["/lineage?node=a&source=b", /takes no source/],
    ["/lineage?node=a&depth=0", /depth/],
    ["/lineage/gaps?has=A", /lacks/],
    ["/events?from=yesterday", /expected a time/],
    ["/events?cursor=x", /not a cursor/],
    ["/executions?status=done", /status/],
    ["/stats?from=30d&interval=1s", /more than 1500 points/],
  ])("refuses %s and says why", async ([path, detail]) => {
    expect(await product.api(path)).toMatchObject({ status: 400, body: { detail: expect.stringMatching(detail) } });
  });
});

describe("history", () => {
  test("has all of 52 runs when two hold a lone surrogate and a NUL, and counts their failures", async () => {
    const from = new Date().toISOString();
    const odd = ["a\ud800b\0", `${"long ".repeat(40)}\udc00`];
    const [id] = await Promise.all([
      note({ log: odd[0], to: odd[0] }),
      note({ log: odd[1], fail: `Out of stock ${odd[0]}` }),
      ...Array.from({ length: 50 }, () => note({})),
    ]);
    const filter = { project: "notes", from };
    for (const path of ["/executions", "/events", "/logs"]) expect((await get(path, filter)).total).toBe(52);
    expect((await get(`/executions/${id}`)).tasks[0].result).toEqual({ log: odd[0] });
    expect((await get("/events", { execution: id })).items[0].meta).toMatch(/^a\ufffd+b\0$/);
    expect((await get("/executions", { ...filter, text: "OUT OF stock" })).items).toMatchObject([{ status: "error" }]);
    expect((await get("/stats", { ...filter, by: "trigger" })).series).toMatchObject([
      { name: "note", count: 52, failed: 1, failureRate: 1 / 52 },
    ]);
    const [stats, failed, shown] = await Promise.all([
      cli("stats", "--project", "notes", "--from", from),
      cli("executions", "list", "--status", "error", "--from", from),
      cli("executions", "show", id),
    ]);
    expect(stats).toMatch(/notes +note +\S+ +52 +1 \(1\.92%\)/);
    expect(failed).toMatch(/error +notes +note .*Error: Out of stock/);
    expect(shown).toMatch(/note\.js \(revision 1\): success in .*\n.* info a/);
  });

  test("is followed live, each line once", async () => {
    await note({ log: "tail 0" });
    const follower = await startChild(process.execPath, [BIN, "logs", "--follow", "--text", "tail", "--json"], {
      env: { LOGICRAIL_URL: product.controlUrl, LOGICRAIL_TOKEN: product.token },
      ready: /tail 0/,
    });
    for (const log of ["tail 1", "tail 2"]) {
      await Promise.all([note({ log }), note({})]);
      await follower.until(() => follower.output().includes(log));
    }
    await follower.stop();
    expect(
      follower
        .output()
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).message),
    ).toEqual(["tail 0", "tail 1", "tail 2"]);
  });

  test("forgets an erased execution and an erased node, down to the bytes in the data folder", async () => {
    const holds = (file, text) => {
      try {
        return readFileSync(file).includes(text);
      } catch {
        // A folder, a socket, or a part that has just been merged away.
        return false;
      }
    };
    const filesWith = (text) =>
      readdirSync(product.data, { recursive: true }).filter((file) => holds(join(product.data, file), text));
    const [secret, person] = ["Zq8Xw3Kp5Vy7", "Jm4Rt9Bn2Lc6"];
    const { _metadata } = (
      await product.gateway("/note", { json: { log: secret, to: secret }, headers: { "idempotency-key": "k" } })
    ).body;
    const id = _metadata.executionId;
    const [other] = await Promise.all([note({ from: person }), note({ to: person })]);
    expect((await get("/events", { target: secret })).total).toBe(1);
    expect(filesWith(secret)).not.toEqual([]);

    expect((await product.cli(["erase", "execution", id])).stderr).toContain("Add --yes");
    expect(await cli("erase", "execution", id, "--yes")).toContain("1 event.");
    expect((await product.api(`/executions/${id}`)).status).toBe(404);
    expect((await product.gateway(`/_executions/${id}`)).status).toBe(404);
    await expect.poll(() => filesWith(secret), { interval: 250 }).toEqual([]);

    expect(await cli("erase", "node", "notes", person, "--yes")).toContain("2 events.");
    expect((await get("/lineage/nodes", { prefix: person })).items).toEqual([]);
    expect((await get("/events", { execution: other })).total).toBe(0);
    expect(JSON.stringify(await get("/audit"))).not.toContain(person);
  });
});
