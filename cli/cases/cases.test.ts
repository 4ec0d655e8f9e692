import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { ROOT, runCli } from "../../tests/support/cli.ts";
import { tempFolder, writeFiles } from "../../tests/support/folder.ts";
import { checkProject } from "../develop/check.ts";
import { matches } from "./match.ts";
import { runProject } from "./run-project.ts";

const run = (folder) => runProject(folder, {}, () => {});
const failuresOf = (verdicts) => verdicts.filter(({ passed }) => !passed);

const PROJECT = {
  "logicrail.yaml": `
project: cases
agents:
  crm: { type: http, url: "https://crm.example.com/api", headers: { authorization: "\${secret.CRM}" } }
  hidden: { type: http, url: "\${secret.URL}" }
  store: { type: database, url: "\${secret.DB}" }
  drops: { type: files, url: "s3://bucket" }
  mailer: { type: mail, url: "\${secret.SMTP}" }
  bus: { type: kafka, brokers: ["kafka:9092"] }
processes:
  eval: { logic: [{ file: eval.js, agents: { crm: crm, hidden: hidden, db: store, drops: drops, mailer: mailer, bus: bus } }] }
  echo: { logic: [echo.js], aggregator: reply.js }
  args: { logic: [args.js] }
triggers:
  route: { type: http, method: PUT, path: /orders/:region, processes: [echo] }
  orders: { type: kafka, agent: bus, topic: orders, processes: [echo] }
  nightly: { type: schedule, cron: "0 2 * * *", payload: { a: 1 }, processes: [echo] }
`,
  "eval.js": `
const steps = {
  async http() {
    const crm = await HttpAgent.acquire("crm");
    const first = await crm.fetch("customers?page=1");
    const second = await fetch("https://crm.example.com/api/customers?page=1");
    await (await HttpAgent.acquire("hidden")).fetch("/notes", { method: "POST", body: JSON.stringify({ a: 1 }) });
    return [first.status, first.headers.get("retry-after"), await second.json()];
  },
  async database() {
    const db = await (await DatabaseAgent.acquire("db")).beginTransaction();
    const { rows } = await db.query("select *\\n  from orders where id = $1", [7]);
    const streamed = await Array.fromAsync(db.stream("select 1"));
    const changed = await db.execute("delete from orders");
    await db.commitTransaction();
    return { rows, streamed, changed };
  },
  async files() {
    const drops = await FileStorageAgent.acquire("drops");
    const [{ name }] = await drops.list("in");
    return drops.simplePut("out/" + name, drops.stream("in/" + name));
  },
  async send() {
    const mail = new Mail.Mail().setSender("a@example.com").setReceivers("b@example.com").setSubject("Hi").setBody("Text");
    await (await MailAgent.acquire("mailer")).send(mail);
    await (await KafkaAgent.acquire("bus")).send("done", [{ key: "7", value: { ok: true } }]);
  },
  async builtIn() {
    const { events } = await EventAgent.search({ queries: [{ field: "label_name", type: "term", value: "A" }] });
    const children = await ProcessAgent.invokeAll("echo", [{ n: 1 }, { n: 2 }], { wait: true });
    return [events[0].targetDigitalIdentity, children.map(({ status, data }) => [status, data]), await LocalStorageAgent.increment("n")];
  },
  swallow: () => fetch("https://crm.example.com/api/x").catch(({ code }) => code),
  unattached: () => DatabaseAgent.acquire("store"),
  badMail: async () => (await MailAgent.acquire("mailer")).send(new Mail.Mail()),
  process: () => typeof process,
  noisy() {
    console.log("\\u001b[2J<b>&");
    throw new Error("]]> \\0 broke");
  },
};
export const main = async ({ step }) => ({ value: await steps[step]() });`,
  "echo.js": `export async function run(ctx) {
  const { http, messageQueue: message, event } = await ctx.payload();
  const text = (bytes) => new TextDecoder().decode(bytes);
  const seen = http ? [http.method, http.path, http.query, http.headers["x-id"] ?? null, text(http.body)]
    : message ? [message.subscriber.kafka.topic, text(message.key), text(message.data)] : event;
  await SessionStorageAgent.putJson("seen", seen);
}`,
  "reply.js": `export const run = async () =>
  ResultAgent.finalize(await SessionStorageAgent.get("seen")).httpStatusCode(201).httpHeader("X-Count", 1);`,
  "args.js": "export const main = (args) => args;",
};

const PASSING = `
- name: HTTP mocks answer in turn
  process: eval
  payload: { step: http }
  agents:
    crm:
      - { when: { method: get, path: /customers, query: { page: 1 } }, status: 429, headers: { Retry-After: 1 } }
      - { when: { path: /customers }, reply: [{ id: 1 }] }
    hidden: { reply: ok }
  expect:
    result: { value: [429, "1", [{ id: 1 }]] }
    calls: { $contains: { agent: hidden, method: POST, path: /notes, body: { a: 1 } } }
- name: a database gives rows, and takes writes unasked
  process: eval
  payload: { step: database }
  agents:
    store:
      - { when: { sql: select * from orders where id = $1, params: [7] }, reply: [{ id: 8202522731445525542, zip: 02134 }] }
      - reply: [{ n: 1 }, { n: 2 }]
  expect:
    result: { value: { rows: [{ id: "8202522731445525542", zip: "02134" }], streamed: [{ n: 1 }, { n: 2 }], changed: 1 } }
    calls: [{ call: beginTransaction }, $any, { call: stream }, { sql: { $matches: ^delete } }, { call: commitTransaction }]
- name: a mock can throw
  process: eval
  payload: { step: database }
  agents: { store: { error: { message: gone, code: 57P01 } } }
  expect: { error: gone (57P01), statusCode: 500 }
- name: files
  process: eval
  payload: { step: files }
  agents:
    drops: [{ when: { call: list }, reply: [a.csv] }, { when: { path: in/a.csv }, reply: { $file: a.csv } }]
  expect:
    result: { value: 4 }
    calls: { $contains: { path: out/a.csv, content: { $file: a.csv } } }
- name: mail and Kafka
  process: eval
  payload: { step: send }
  expect:
    calls: [{ to: [b@example.com], subject: Hi }, { topic: done, key: 7, value: { ok: true } }]
- name: searches, children and local storage
  process: eval
  payload: { step: builtIn }
  agents:
    EventAgent: { reply: [{ label: A, source: s, target: t }] }
    ProcessAgent: [{ when: { payload: { n: 2 } }, error: failed }, { reply: first }]
  localStorage: { n: 4 }
  expect:
    result: { value: [t, [[success, first], [error, null]], 5] }
    localStorage: { n: 5 }
- { name: only attached agents, process: eval, payload: { step: unattached }, expect: { error: is attached } }
- { name: arguments are checked, process: eval, payload: { step: badMail }, expect: { error: { name: TypeError } } }
- { name: it is the sandbox, process: eval, payload: { step: process }, expect: { result: { value: undefined } } }
- name: a route
  trigger: route
  params: { region: e u }
  query: { a: 1.10 }
  headers: { X-Id: 007 }
  payload: { id: 8202522731445525542 }
  expect:
    result: [PUT, /orders/e%20u, a=1.10, "007", '{"id":8202522731445525542}']
    statusCode: 201
    headers: { x-count: 1 }
- { name: a message, trigger: orders, key: k, payload: text, expect: { result: [orders, k, text] } }
- name: a tick
  trigger: nightly
  at: 2027-01-31T02:00:00Z
  expect: { result: { scheduledAt: "2027-01-31T02:00:00.000Z", data: { a: 1 } } }
- { name: a JSON file with a mark, process: args, payload: { $file: marked.json }, expect: { result: { a: 1 } } }
`;

test("cases mock every agent and take every trigger's payload", async () => {
  const files = { "t/all.test.yaml": PASSING, "t/a.csv": "a,b\n", "t/marked.json": '\uFEFF{"a": 1}\r\n' };
  const verdicts = await run(tempFolder({ ...PROJECT, ...files, "node_modules/x/a.test.yaml": "{" }));
  expect(failuresOf(verdicts)).toEqual([]);
  expect(verdicts).toHaveLength(13);
});

describe("a failure", () => {
  const FAILING = `
- { name: result, process: args, payload: { a: 1, b: 2, id: 7 }, expect: { result: { id: $any, b: 3, a: 1 } } }
- { name: extra key, process: args, payload: { a: 1, b: 2 }, expect: { result: { a: 1 } } }
- { name: null is a value, process: args, expect: { result: null } }
- { name: events, process: args, expect: { events: [{ label: A }] } }
- { name: error, process: args, expect: { error: broke } }
- { name: caught, process: eval, payload: { step: swallow } }
- { name: <"throws">, process: eval, payload: { step: noisy }, expect: { logs: [] } }
- { name: passes, process: args }
`;
  let result;
  let junit;
  beforeAll(async () => {
    const folder = tempFolder({ ...PROJECT, "a.test.yaml": FAILING });
    result = await runCli(["test", folder, "--junit", join(folder, "out/report.xml")]);
    junit = readFileSync(join(folder, "out/report.xml"), "utf8");
  });

  test("exits with 1, and shows the case's line and only the lines that differ", () => {
    expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining("1 passed, 7 failed") });
    expect(result.stdout).toMatch(/FAIL result \(a.test.yaml:2\)\n.*\n +a: 1\n +- b: 3\n +\+ b: 2\n +id: 7\n/);
  });

  test("shows a call that had no mock, though logic caught its error", () => {
    expect(result.stdout).toMatch(/FAIL caught .*\n +No mock.*\n +- agent: crm\n[^F]*path: \/x/);
  });

  test("shows the stack and the logs as text", () => {
    expect(result.stdout).toMatch(/eval\.js:\d+:\d+.*info \\u001b\[2J<b>&/s);
    expect(result.stdout).not.toContain("\u001b");
  });

  test("is in the JUnit report", () => {
    expect(junit).toContain('<testsuites tests="8" failures="7"');
    expect(junit).toContain('<testcase name="&#60;&#34;throws&#34;&#62;" classname="eval" file="a.test.yaml" line="8"');
    expect(junit.replace(/<[^<>]*>|&#\d+;|\n/g, "")).not.toMatch(/[<>&\p{Cc}]/u);
  });
});

test("faults in files of cases are all placed, and no case is a failure too", async () => {
  const folder = tempFolder({
    ...PROJECT,
    "a.test.yaml": "- name: a\n  process: args\n  expct: {}\n- name: b\n  payload: { $file: gone.json }\n",
    "c.test.yaml": "",
    "d.test.yaml": "- name: a\n\tprocess: args\n",
    "b.test.yml": "- name: a\n- name: b\n  process: args\n  key: k\n  agents: { crn: [] }\n",
  });
  const { extra } = await run(folder).catch((error) => error);
  expect(extra.diagnostics.map(({ file, line, message }) => `${file}:${line} ${message}`)).toEqual([
    expect.stringMatching(/^a.test.yaml:3 .*"expect"/),
    expect.stringMatching(/^a.test.yaml:5 .*gone.json/),
    expect.stringMatching(/^b.test.yml:1 .*name the `process`/),
    expect.stringMatching(/^b.test.yml:4 .*kafka/),
    expect.stringMatching(/^b.test.yml:5 .*"crm"/),
    "c.test.yaml:1 the file holds no case",
    expect.stringMatching(/^d.test.yaml:\d .*(Indent with spaces|Tabs)/),
  ]);
  await expect(run(tempFolder(PROJECT))).rejects.toThrow("There are no test cases");
});

test("a kept build is used until a file of the logic or of a package changes", async () => {
  const folder = tempFolder({
    "logicrail.yaml": "{ project: a, processes: { a: { logic: [a.js] } } }",
    "a.js": 'import n from "n";\nexport const main = () => ({ n });',
    "a.test.yaml": "- { name: a, expect: { result: { n: 1 } } }",
    "node_modules/n/index.js": "export default 1;",
  });
  const writtenAt = () => statSync(join(folder, "node_modules/.cache/logicrail.json")).mtimeMs;
  await run(folder);
  const first = writtenAt();
  expect([failuresOf(await run(folder)), writtenAt()]).toEqual([[], first]);
  writeFiles(folder, { "node_modules/n/index.js": "export default 2;" });
  expect((await run(folder))[0].differences).toMatchObject([{ actual: { n: 2 } }]);
});

test("a value with no matcher matches what equals it, and nothing else", () => {
  const value = fc.jsonValue({ maxDepth: 3 }).map((each) => JSON.stringify(each));
  const property = fc.property(value, value, (a, b) => {
    fc.pre(!a.includes('"$'));
    expect(matches(JSON.parse(a), JSON.parse(a))).toBe(true);
    expect(matches(JSON.parse(a), JSON.parse(b))).toBe(a === b);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test.concurrent.each(readdirSync(join(ROOT, "examples")))(
  "the example %s is sound, and its cases pass",
  async (name) => {
    const folder = join(ROOT, "examples", name);
    const [checked, verdicts] = await Promise.all([checkProject(folder, () => {}), run(folder)]);
    expect(failuresOf(verdicts)).toEqual([]);
    expect(verdicts).toHaveLength(checked.cases);
  },
);
