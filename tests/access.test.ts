import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runCli } from "./support/cli.ts";
import { tempFolder } from "./support/folder.ts";
import { call } from "./support/http.ts";
import { startProduct } from "./support/product.ts";

const PASSWORD = "correct hörse battery";
/** In the name of everything that belongs to the guarded project, so that any leak shows. */
const MARK = "guarded";

const projectOf = (project) => ({
  "logicrail.yaml": {
    project,
    processes: { [`${project}-process`]: { logic: ["emit.js"] } },
    triggers: Object.fromEntries(
      ["a", "b"].map((name) => [
        name,
        { type: "http", path: `/${project}/${name}`, processes: [`${project}-process`] },
      ]),
    ),
  },
  "emit.js": `export async function main() {
    console.log("${project} log");
    await EventAgent.emit([{ labelName: "${project}-label", sourceDID: "node", targetDID: "${project}-target" }]);
    return { from: "${project}" };
  }`,
});
const product = await startProduct();
for (const project of [MARK, "other"]) await product.deploy(projectOf(project));

const bearer = (token) => ({ headers: { authorization: token ? `Bearer ${token}` : "" } });
const as = (token, path, options) => product.api(path, { ...options, ...bearer(token) });
const signIn = (name, password = PASSWORD) => as("", "/session/token", { json: { name, password } });
const createKey = async (json = {}, project = MARK) => (await product.api(`/projects/${project}/keys`, { json })).body;
const open = async (token, path) => (await product.gateway(path, { json: {}, ...bearer(token) })).status;

async function createUser(name, project, role) {
  await product.api("/users", { json: { name, password: PASSWORD } });
  if (project) await product.api(`/projects/${project}/members/${name}`, { method: "PUT", json: { role } });
  return (await signIn(name)).body.token;
}

describe("every route of the OpenAPI document", async () => {
  const { paths } = (await call(`${product.controlUrl}/openapi.json`)).body;
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, each]) => {
      const route = { method: method.toUpperCase(), path: path.replace("/api/v1", "") };
      return { ...each, ...route, name: `${route.method} ${route.path}`, access: each["x-access"] };
    }),
  );
  const namesWhere = (holds) =>
    operations
      .filter(holds)
      .map(({ name }) => name)
      .sort();
  const ruleOf = ({ access }) => access.role ?? access;

  const key = await createKey();
  const execution = (await product.gateway(`/${MARK}/a`, { json: {}, ...bearer(key.token) })).headers.get(
    "x-execution-id",
  );
  const urlOf = ({ path }) =>
    path
      .replace("{project}", MARK)
      .replace("/keys/{id}", `/keys/${key.id}`)
      .replace("{id}", execution)
      .replace(/\{\w+\}/g, "a");
  const outsider = await createUser("outsider", "other", "owner");
  const RULES = ["anyone", "signedIn", "viewer", "developer", "owner", "administrator"];
  const callers = [
    ["no token", "", "anyone"],
    ["a gateway key", key.token, "anyone"],
    ["a user with no role", await createUser("nobody"), "signedIn"],
    ["a viewer", await createUser("viewer", MARK, "viewer"), "viewer"],
    ["a developer", await createUser("developer", MARK, "developer"), "developer"],
    ["a developer's key", (await createKey({ role: "developer" })).token, "developer"],
    ["an owner", await createUser("owner", MARK, "owner"), "owner"],
    ["the administrator", product.token, "administrator"],
  ];

  test.each(callers)("admits %s exactly as far as its rule says", async (_, token, reach) => {
    for (const operation of operations) {
      // No route knows this parameter, so a caller who is admitted gets 400 and nothing is changed.
      const { status } = await as(token, `${urlOf(operation)}?probe=1`, { method: operation.method });
      const isAdmitted = RULES.indexOf(ruleOf(operation)) <= RULES.indexOf(reach);
      expect(`${operation.name} ${status}`).toBe(
        `${operation.name} ${isAdmitted ? 400 : reach === "anyone" ? 401 : 403}`,
      );
    }
  });

  test("shows the owner of another project nothing, and lets them change nothing", async () => {
    // What a route needs to get as far as its handler. A new route that answers 400 must be added here.
    const QUERY = { node: "node", has: `${MARK}-label`, lacks: "none" };
    const BODIES = { "POST /executions/cancel": { project: MARK }, "POST /executions/replay": { project: MARK } };
    for (const operation of operations.filter(
      (each) => ruleOf(each) !== "anyone" && !each.path.startsWith("/session"),
    )) {
      const { name, method, path, parameters } = operation;
      const required = Object.fromEntries(
        parameters.filter((each) => each.in === "query" && each.required).map((each) => [each.name, QUERY[each.name]]),
      );
      const attempt = (query) =>
        as(outsider, `${urlOf(operation)}?${new URLSearchParams({ ...required, ...query })}`, {
          method,
          json: BODIES[name],
        });
      const { status, text } = await attempt({});
      if (method !== "GET" || /\{(project|id)\}/.test(path)) expect(`${name} ${status}`).toBe(`${name} 403`);
      else
        expect(`${name} ${status} ${status === 200 ? text : ""}`).not.toMatch(
          new RegExp(`^${name} (400|5..)|${MARK}|${execution}`),
        );
      if (parameters.some((each) => each.in === "query" && each.name === "project"))
        expect(`${name} ${(await attempt({ project: MARK })).status}`).toBe(`${name} 403`);
    }
  });

  test("is closed and audited, but for those listed here", () => {
    expect(namesWhere((each) => ruleOf(each) === "anyone")).toEqual(["POST /session", "POST /session/token"]);
    expect(namesWhere((each) => ruleOf(each) === "signedIn" && !each.path.startsWith("/session"))).toEqual([
      "GET /project-schema.json",
      "GET /projects",
    ]);
    expect(namesWhere((each) => each.method !== "GET" && ruleOf(each) === "viewer")).toEqual([
      "PUT /projects/{project}/folders/{folder}",
    ]);
    expect(namesWhere((each) => each.method !== "GET" && !each["x-audit"])).toEqual([
      "DELETE /session",
      "POST /projects/{project}/builds",
      "POST /projects/{project}/check",
      "POST /projects/{project}/preview",
      "POST /session/link",
      "PUT /projects/{project}/folders/{folder}",
    ]);
  });
});

describe("API keys", () => {
  test("a key opens only its own routes, and none once it is revoked", async () => {
    const created = await product.cli(["keys", "create", MARK, "--route", "a", "--json"]);
    const { id, token } = JSON.parse(created.stdout);
    expect(await Promise.all([`/${MARK}/a`, `/${MARK}/b`, "/other/a"].map((path) => open(token, path)))).toEqual([
      200, 403, 403,
    ]);
    expect(await open((await createKey({ role: "developer" })).token, `/${MARK}/a`)).toBe(403);
    await product.api(`/keys/${id}`, { method: "DELETE" });
    expect(await open(token, `/${MARK}/a`)).toBe(401);
    expect((await createKey({ routes: ["A"] })).detail).toContain('Did you mean "a"?');
  });

  test("a key expires", async () => {
    const [route, control] = [
      await createKey({ expiresIn: "200ms" }),
      await createKey({ expiresIn: "200ms", role: "viewer" }),
    ];
    expect(await open((await createKey({ expiresIn: "1h" })).token, `/${MARK}/a`)).toBe(200);
    await expect.poll(() => open(route.token, `/${MARK}/a`)).toBeGreaterThanOrEqual(401);
    await expect.poll(async () => (await as(control.token, "/projects")).status).toBe(401);
  });

  test("no key, password or session token is stored or logged", async () => {
    const secrets = [(await createKey()).token, await createUser("careful"), PASSWORD];
    const folder = join(product.data, "valkey", "appendonlydir");
    const stored =
      readdirSync(folder)
        .map((file) => readFileSync(join(folder, file), "utf8"))
        .join("") + product.supervisor.output();
    expect(stored).toContain("careful");
    expect(secrets.filter((secret) => stored.includes(secret))).toEqual([]);
  });
});

describe("sessions", () => {
  test("a removed role, a new password and a deleted user count at once", async () => {
    const first = await createUser("Leaver", MARK, "viewer");
    expect((await as(first, `/projects/${MARK}`)).status).toBe(200);
    await product.api(`/projects/${MARK}/members/leaver`, { method: "DELETE" });
    expect((await as(first, `/projects/${MARK}`)).status).toBe(403);
    const second = (await signIn("leaver")).body.token;
    await as(second, "/session/password", { method: "PUT", json: { current: PASSWORD, password: "another password" } });
    expect([(await as(first, "/session")).status, (await as(second, "/session")).status]).toEqual([401, 200]);
    await product.api("/users/leaver", { method: "DELETE" });
    await product.api("/users", { json: { name: "leaver", password: "another password" } });
    expect((await as(second, "/session")).status).toBe(401);
  });

  test("guesses are slowed, also when sent together, and say nothing of who exists", async () => {
    const replies = await Promise.all(Array.from({ length: 12 }, () => signIn("admin", "admin")));
    expect(replies.filter(({ status }) => status === 401)).toHaveLength(5);
    expect(replies.filter(({ status, headers }) => status === 429 && headers.has("retry-after"))).toHaveLength(7);
    expect((await signIn("viewer", "wrong")).text).toBe(replies.find(({ status }) => status === 401).text);
  });

  test("a link signs a browser in once, and neither half of its session opens anything alone", async () => {
    const code = (await product.api("/session/link", { method: "POST" })).body.path.split("=")[1];
    const url = `${product.controlUrl}/api/v1/session`;
    expect((await call(url, { body: JSON.stringify({ code }) })).status).toBe(415);
    const reply = await call(url, { json: { code } });
    expect(reply.headers.get("set-cookie")).toMatch(/HttpOnly; SameSite=Strict/);
    expect((await call(url, { json: { code } })).status).toBe(401);

    const [cookie] = reply.headers.get("set-cookie").split(";");
    const both = { cookie: `theme=dark; ${cookie}`, "x-csrf-token": reply.body.csrfToken };
    for (const headers of [{ cookie }, { "x-csrf-token": reply.body.csrfToken }, bearer(cookie.split("=")[1]).headers])
      expect((await call(url, { headers })).status).toBe(401);
    expect((await call(url, { headers: both })).body).toMatchObject({ administrator: true });
    await call(url, { method: "DELETE", headers: both });
    expect((await call(url, { headers: both })).status).toBe(401);
  });

  test("login keeps a named server, privately, until logout", async () => {
    const env = { LOGICRAIL_CONFIG: tempFolder() };
    const cli = (args, input) => runCli(args, { env, input });
    await product.cli(["users", "create", "ops@example.com"], { input: `${PASSWORD}\r\n` });
    expect(
      (await cli(["login", product.controlUrl, "--name", "staging", "--user", "ops@example.com"], `${PASSWORD}\n`))
        .code,
    ).toBe(0);
    expect(statSync(join(env.LOGICRAIL_CONFIG, "servers.json")).mode & 0o777).toBe(0o600);
    const { token } = JSON.parse(readFileSync(join(env.LOGICRAIL_CONFIG, "servers.json"), "utf8")).servers[0];
    expect((await cli(["whoami"])).stdout).toContain(`ops@example.com on ${product.controlUrl}`);
    expect((await cli(["whoami", "--data", product.data])).stdout).toContain("token:admin");
    const denied = await cli(["undeploy", MARK, "--server", "staging", "--json"]);
    expect([denied.code, JSON.parse(denied.stdout).error.status]).toEqual([4, 403]);
    await cli(["logout"]);
    expect((await as(token, "/session")).status).toBe(401);
  });
});

test("the audit log says who did what to which revision, and pages under a filter", async () => {
  const token = await createUser("auditor", "audited", "owner");
  const files = Object.entries(projectOf("audited")).map(([path, text]) => ({
    path,
    text: path.endsWith(".js") ? text : JSON.stringify(text),
  }));
  await as(token, "/projects/audited/edits", { json: { baseRevision: 0, files } });
  await product.cli(["secrets", "set", "audited", "CRM", "--token", token], { input: "hidden-value" });
  const key = (await as(token, "/projects/audited/keys", { json: {} })).body;
  await as(token, `/keys/${key.id}`, { method: "DELETE" });
  await as(token, "/projects/audited/processes/audited-process/run", { json: {} });

  const { body, text } = await as(token, "/audit?actor=auditor&limit=3");
  const rest = (await as(token, `/audit?actor=auditor&limit=3&cursor=${body.next}`)).body;
  expect([body.total, rest.next]).toEqual([5, null]);
  expect([...body.items, ...rest.items]).toMatchObject([
    { action: "execution.run", project: "audited", revision: 1 },
    { action: "key.revoke", target: key.id },
    { action: "key.create", target: key.id },
    { action: "secret.set", target: "CRM" },
    { action: "project.deploy", actor: "auditor", revision: 1 },
  ]);
  expect(text + JSON.stringify(rest)).not.toContain("hidden-value");
  expect((await product.cli(["audit", "--action", "user", "--limit", "1"])).stdout).toMatch(
    /token:admin +user.create +auditor/,
  );
});

test("cancels, replays, erasures, rollbacks and changes of users are audited too", async () => {
  const files = (code) => ({
    "logicrail.yaml": { project: "ops", processes: { wait: { logic: ["wait.js"] } } },
    "wait.js": code,
  });
  await product.deploy(files("export const main = () => new Promise((resolve) => setTimeout(resolve, 100_000));"));
  const token = await createUser("operator", "ops", "owner");
  const post = async (path) => (await as(token, path, { json: {} })).body;
  const id = (await post("/projects/ops/processes/wait/run"))._metadata.executionId;
  await product.deploy(files("export const main = () => ({});"));
  await post(`/executions/${id}/cancel`);
  await post(`/executions/${id}/replay`);
  await as(token, `/executions/${id}`, { method: "DELETE" });
  await as(token, "/projects/ops/events?node=Ada", { method: "DELETE" });
  await post("/projects/ops/rollback");
  await as(token, "/projects/ops/members/viewer", { method: "PUT", json: { role: "viewer" } });
  await as(token, "/projects/ops", { method: "DELETE" });

  const { body, text } = await product.api("/audit?actor=operator&project=ops");
  expect(body.items.toReversed()).toMatchObject([
    { action: "execution.run", revision: 1, at: expect.stringMatching(/^\d{4}-.*Z$/) },
    { action: "execution.cancel", target: id, revision: 1 },
    { action: "execution.replay", target: id, revision: 2 },
    { action: "execution.erase", target: id, revision: 1 },
    { action: "node.erase" },
    { action: "project.rollback", revision: 3 },
    { action: "member.set", target: "viewer" },
    { action: "project.undeploy", revision: 3 },
  ]);
  expect(text).not.toContain("Ada");
});

test("an action that a crash cuts off is audited, and one that is refused is not", async () => {
  await product.deploy({
    "logicrail.yaml": { project: "crash", processes: { wait: { logic: ["wait.js"] } } },
    "wait.js": "export const main = () => new Promise((resolve) => setTimeout(resolve, 100_000));",
  });
  expect((await product.api("/projects/crash/processes/none/run", { json: {} })).status).toBe(404);
  const waiting = product.api("/projects/crash/processes/wait/run?wait=60s", { json: {} }).catch(() => {});
  await expect.poll(async () => (await product.api("/executions?project=crash")).body.total).toBe(1);
  process.kill(product.pids().back, "SIGKILL");
  await waiting;
  await product.ready();
  expect((await product.api("/audit?project=crash&action=execution")).body.items).toMatchObject([
    { actor: "token:admin", action: "execution.run", target: "wait", details: { outcome: "unknown" } },
  ]);
});
