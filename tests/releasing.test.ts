// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the project file's references look like placeholders
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createApi } from "../cli/api.ts";
import { deployFolder, previewFolder } from "../cli/deploy.ts";
import { pull } from "../cli/pull.ts";
import { createClient, LogicrailError } from "../shared/client/client.js";
import { projectFolder } from "./support/client.ts";
import { tempFolder, writeFiles } from "./support/folder.ts";
import { startProduct } from "./support/product.ts";

const product = await startProduct();
const api = createApi({ url: product.controlUrl, token: product.token });

const answering = (value) => `export const main = () => ({ value: ${JSON.stringify(value)} });\n`;
const yamlOf = (project, more = {}) => ({
  project,
  processes: { answer: { logic: ["answer.js"] } },
  triggers: { ask: { type: "http", path: `/${project}`, auth: "public", processes: ["answer"] } },
  ...more,
});
const folderOf = (project, value, more, files) =>
  projectFolder({ "logicrail.yaml": yamlOf(project, more), "answer.js": answering(value), ...files });
const deploy = (dir, options) => deployFolder({ api, dir, environment: {}, ...options });
function deployValue(dir, value, options) {
  writeFiles(dir, { "answer.js": answering(value) });
  return deploy(dir, options);
}
const ask = async (project) => (await product.gateway(`/${project}`, { json: {} })).body.data?.value;
const edit = (project, baseRevision, files, verb = "edits") =>
  product.api(`/projects/${project}/${verb}`, {
    json: { baseRevision, files: Object.entries(files).map(([path, text]) => ({ path, text })) },
  });

describe("revisions", () => {
  test("deploy, diff, revisions, rollback and undeploy, from the command line", async () => {
    const dir = folderOf("cycle", "one");
    expect((await product.cli(["deploy", dir, "-m", "First \x1b[2J"])).stdout).toContain("Deployed cycle, revision 1");
    expect(await deploy(dir)).toMatchObject({ revision: 1, changed: false });

    writeFiles(dir, { "answer.js": answering("two") });
    const diff = await product.cli(["diff", "--exit-code"], { cwd: dir });
    expect(diff).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/~ process answer[\s\S]*\n-.*"one".*\n\+.*"two"/),
    });
    expect(await ask("cycle")).toBe("one");
    await deploy(dir);
    expect(await ask("cycle")).toBe("two");

    expect(JSON.parse((await product.cli(["rollback", "cycle", "--json"])).stdout)).toMatchObject({
      revision: 3,
      restores: 1,
    });
    expect(await ask("cycle")).toBe("one");
    expect((await product.cli(["revisions", "cycle"])).stdout).toMatch(
      /3 \(live\).*Roll back to revision 1\n2 .*\n1 .*First \\u001b\[2J/,
    );
    await expect(api.post("/projects/cycle/rollback")).rejects.toThrow("no earlier revision");

    expect((await product.cli(["undeploy", "cycle"])).code).toBe(0);
    expect((await product.gateway("/cycle", { json: {} })).status).toBe(404);
    await api.post("/projects/cycle/rollback");
    expect(await ask("cycle")).toBe("one");
    expect(await deployValue(dir, "fixed")).toMatchObject({ revision: 5 });
  });

  test("a deploy lists the labels that each logic can emit", async () => {
    const code =
      'export const main = () => EventAgent.emit([{ labelName: "Ordered", sourceDID: "a", targetDID: "b" }]);';
    expect((await deploy(folderOf("labels", 0, {}, { "answer.js": code }))).emits).toEqual([
      { file: "answer.js", labels: ["Ordered"] },
    ]);
  });

  test("ids are permanent, and only what changed gets a new revision", async () => {
    const processes = { answer: { logic: ["answer.js"] }, other: { logic: ["other.js"] } };
    const dir = folderOf("numbers", 1, { processes }, { "other.js": answering(0) });
    await deploy(dir);
    await deployValue(dir, 2);
    const [before, after] = await Promise.all(
      [1, 2].map((revision) => api.get("/projects/numbers", { query: { revision } })),
    );
    const idsOf = (each) => [each.triggers[0].id, ...each.processes.flatMap(({ id, logic }) => [id, logic[0].id])];
    expect(idsOf(after)).toEqual(idsOf(before));
    expect(after.processes.map(({ revision, logic }) => [revision, logic[0].revision])).toEqual([
      [2, 2],
      [1, 1],
    ]);
  });

  test("a deploy with one fault changes nothing, and its build is kept with the errors", async () => {
    const dir = folderOf("whole", "good");
    await deploy(dir);
    writeFiles(dir, { "answer.js": "\nexport function main( {" });
    await expect(deploy(dir)).rejects.toThrow("answer.js:2:");
    const agents = { crm: { type: "http", url: "https://crm.test", headers: { authorization: "${secret.CRM}" } } };
    await expect(deploy(folderOf("whole", "new", { agents, library: { Whole: "answer.js" } }))).rejects.toThrow(
      /logicrail.yaml:\d+:\d+: agents.crm: .*CRM/,
    );
    expect(await ask("whole")).toBe("good");
    expect((await api.get("/library")).items.map(({ name }) => name)).not.toContain("Whole");
    expect((await api.get("/projects/whole/builds")).items).toMatchObject([
      { status: "error", diagnostics: [{ file: "logicrail.yaml" }] },
      { status: "error", diagnostics: [{ file: "answer.js", line: 2 }] },
      { status: "success", revision: 1 },
    ]);
  });

  test("under load no request is dropped, and none sees an old revision once a deploy has returned", async () => {
    const dir = folderOf("busy", 0);
    await deploy(dir);
    let live = 0;
    const callers = Array.from({ length: 16 }, async () => {
      while (live < 8) {
        const least = live;
        expect(await ask("busy")).toBeGreaterThanOrEqual(least);
      }
    });
    for (; live < 8; live++) await deployValue(dir, live + 1);
    await Promise.all(callers);
  });

  test("of projects that race for overlapping routes, one wins", async () => {
    const claim = (project, path) =>
      deploy(folderOf(project, project, { triggers: { ask: { type: "http", path, processes: ["answer"] } } }));
    const results = await Promise.allSettled([
      claim("race-a", "/race/:id/x"),
      claim("race-b", "/race/new/x"),
      claim("race-c", "/:any/new/x"),
    ]);
    expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    expect(results.find(({ reason }) => reason).reason.message).toMatch(/overlaps POST \S+ of project "race-/);
  });

  test("names with quotes, spaces and other scripts travel through every call", async () => {
    const project = "O'Neil #1 (注文)";
    const processes = { answer: { logic: ["answer.js"], tags: ["Billing"], description: "<b>Crème</b> brûlée, =1+1" } };
    await deploy(
      folderOf(project, "ok", {
        processes,
        triggers: { ask: { type: "http", path: "/注文/:id", auth: "public", processes: ["answer"] } },
      }),
    );
    expect(await ask("注文/7")).toBe("ok");
    for (const query of [{ q: "CREME =1" }, { tag: "billing" }]) {
      expect(await api.get("/processes", { query })).toMatchObject({
        total: 1,
        items: [{ project, description: processes.answer.description }],
      });
    }
    const { paths } = JSON.parse((await product.cli(["openapi", project])).stdout);
    expect(paths["/注文/{id}"].post).toMatchObject({
      security: [],
      parameters: [{ name: "id", in: "path" }, { name: "Idempotency-Key" }],
    });
  });
});

describe("edits made elsewhere", () => {
  test("a pulled folder deploys unchanged, packages and variables included", async () => {
    const dir = folderOf(
      "pulled",
      0,
      { processes: { answer: { logic: ["answer.js"], description: "${env.STAGE}" } } },
      {
        "answer.js": 'import value from "seven";\nexport const main = () => ({ value });\n',
        "node_modules/seven/package.json": '{"main":"main.js"}',
        "node_modules/seven/main.js": "module.exports = 7;",
      },
    );
    const environment = { STAGE: "staging" };
    await deploy(dir, { environment });
    const cwd = tempFolder();
    expect((await product.cli(["pull", "pulled"], { cwd })).stdout).toContain(
      "Set these variables to deploy it: STAGE",
    );
    expect(await deploy(join(cwd, "pulled"), { environment })).toMatchObject({ revision: 1, changed: false });
    expect(await deploy(join(cwd, "pulled"), { environment: { STAGE: "live" } })).toMatchObject({ revision: 2 });
    expect(
      JSON.stringify(await api.get("/projects/pulled/files", { query: { text: "all", revision: 1 } })),
    ).not.toContain("staging");
  });

  test("a deploy stops for edits from Studio, also in a fresh checkout, until they are pulled or overruled", async () => {
    const dir = folderOf("studio", "cli");
    await deploy(dir);
    await edit("studio", 1, { "answer.js": answering("studio"), "notes/draft.js": "// later" });
    expect((await previewFolder({ api, dir })).overwrites).toEqual(["answer.js", "notes/draft.js"]);
    await expect(deploy(dir)).rejects.toMatchObject({ status: 409, message: expect.stringContaining("--force") });
    await expect(deploy(folderOf("studio", "cli"))).rejects.toMatchObject({ status: 409 });
    expect(await ask("studio")).toBe("studio");

    expect(await pull({ api, project: "studio", folder: dir })).toMatchObject({
      written: ["answer.js", "notes/draft.js"],
    });
    expect(await deploy(dir)).toMatchObject({ revision: 2, changed: false });
    await edit("studio", 2, { "answer.js": answering("again"), "notes/draft.js": null });
    writeFiles(dir, { "answer.js": answering("mine") });
    await expect(pull({ api, project: "studio", folder: dir })).rejects.toThrow("Nothing was written");
    expect([readFileSync(join(dir, "answer.js"), "utf8"), existsSync(join(dir, "notes/draft.js"))]).toEqual([
      answering("mine"),
      true,
    ]);
    await deploy(dir, { force: true });
    expect(await ask("studio")).toBe("mine");
  });

  test("a stale folder stops, and a checkout that holds the deployed commit does not", async () => {
    const git = (cwd, ...args) =>
      execFileSync(
        "git",
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", ...args],
        { cwd, stdio: "pipe" },
      );
    const [ours, theirs] = [folderOf("team", 1), tempFolder()];
    for (const args of [["init"], ["add", "."], ["commit", "-m", "One"], ["clone", ".", theirs]]) git(ours, ...args);
    await deploy(ours);
    writeFiles(theirs, { "answer.js": answering(2) });
    git(theirs, "commit", "-am", "Two");
    await deploy(theirs);
    expect((await api.get("/projects/team/revisions")).items[0].commit).toBe(
      String(git(theirs, "rev-parse", "HEAD")).trim(),
    );
    await expect(deploy(ours)).rejects.toThrow("Edited elsewhere: answer.js");
    git(ours, "pull", "--ff-only", theirs);
    expect(await deployValue(ours, 3)).toMatchObject({ revision: 3 });
  });
});

describe("editing through the API", () => {
  const created = (project) =>
    edit(project, 0, { "logicrail.yaml": JSON.stringify(yamlOf(project)), "answer.js": answering("made") });

  test("of two editors of one revision, the second is refused", async () => {
    await created("editors");
    const replies = await Promise.all(["a", "b"].map((value) => edit("editors", 1, { "answer.js": answering(value) })));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect(await ask("editors")).toBe(replies[0].status === 200 ? "a" : "b");
    expect((await api.get("/projects/editors")).processes[0].logic[0]).toMatchObject({
      file: "answer.js",
      origin: "studio",
      style: "action",
    });
  });

  test("a draft runs without being deployed, and uses up no revision", async () => {
    await created("drafted");
    const { revision } = (await edit("drafted", 1, { "answer.js": answering("draft") }, "drafts")).body;
    const run = await product.api(`/projects/drafted/processes/answer/run?revision=${revision}&wait=30s`, { json: {} });
    expect(run.text).toContain('{"value":"draft"}');
    expect(await ask("drafted")).toBe("made");
    await edit("drafted", 1, { "answer.js": answering("next") });
    expect(await api.get("/projects/drafted")).toMatchObject({ revision: 2, processes: [{ revision: 2 }] });
  });

  test("a build sees neither the server's files nor its environment, nor deploys another project", async () => {
    await created("confined");
    const outside = join(tempFolder({ "private.json": '"hidden"' }), "private.json");
    const check = async (files) => (await edit("confined", 1, files, "check")).body.diagnostics[0];
    expect(
      await check({ "answer.js": `\nimport value from ${JSON.stringify(outside)};\nexport const main = () => value;` }),
    ).toMatchObject({ file: "answer.js", line: 2 });
    const described = yamlOf("confined", {
      processes: { answer: { logic: ["answer.js"], description: "${env.LOGICRAIL_TOKEN}" } },
    });
    expect((await check({ "logicrail.yaml": JSON.stringify(described) })).message).toContain(
      "LOGICRAIL_TOKEN is not set",
    );
    expect((await check({ "logicrail.yaml": JSON.stringify(yamlOf("another")) })).message).toContain(
      'expected "confined"',
    );
    for (const path of ["../x.js", "/x.js", ".git/config", "answer.js/x.js"])
      expect((await edit("confined", 1, { [path]: "" })).status).toBe(400);
  });
});

test("library logic stays pinned until an upgrade, and outlives its withdrawal", async () => {
  const library = { Shared: "answer.js" };
  const owner = folderOf("owner", "v1", { library });
  const using = (project, use) => folderOf(project, 0, { processes: { answer: { logic: [use] } } });
  const user = using("user", { use: "Shared" });
  await expect(deploy(user)).rejects.toThrow('no project publishes a library logic "Shared"');
  await deploy(owner);
  await deploy(user);
  await deployValue(owner, "v2");
  expect(await deploy(user)).toMatchObject({ changed: false, notes: [expect.stringContaining("--upgrade")] });
  await deploy(using("late", { use: "Shared" }));
  await deploy(using("exact", { use: "Shared", revision: 1 }), { upgrade: "all" });
  expect(await Promise.all(["user", "late", "exact"].map(ask))).toEqual(["v1", "v2", "v1"]);
  expect((await product.cli(["library"])).stdout).toMatch(/Shared +owner +2 +exact at 1, late at 2, user at 1/);

  await deploy(user, { upgrade: "all" });
  expect(await ask("user")).toBe("v2");
  await api.post("/projects/user/rollback");
  expect(await ask("user")).toBe("v1");

  await api.delete("/projects/owner");
  rmSync(join(user, "answer.js"));
  expect((await deploy(user, { upgrade: "all" })).notes[0]).toContain("withdrawn");
  expect(await ask("user")).toBe("v1");
  await expect(deploy(folderOf("stranger", "v3", { library }))).rejects.toThrow('project "owner" owns');
});

test("the client submits and waits, on sync and async routes", async () => {
  const route = (path, more) => ({ type: "http", path, processes: ["answer"], ...more });
  const triggers = {
    sync: route("/client/sync"),
    later: route("/client/async", { mode: "async" }),
    bare: route("/client/bare", { encapsulation: false, wait: "1ms" }),
  };
  const code = `export async function main({ id, fail }) {
    await new Promise((resolve) => setTimeout(resolve, 20));
    if (fail) throw new Error("no stock");
    return { id };
  }`;
  await deploy(folderOf("client", 0, { triggers }, { "answer.js": code }));
  const client = createClient({ url: product.gatewayUrl, key: (await api.post("/projects/client/keys")).token });

  for (const path of ["/client/sync", "/client/async", "client/bare"]) {
    expect(await client.run(path, { id: 7 })).toMatchObject({ status: "success", httpStatus: 200, data: { id: 7 } });
  }
  const id = await client.submit("/client/async", { id: 8 }, { idempotencyKey: "eight" });
  expect(await client.run("/client/async", { id: 8 }, { idempotencyKey: "eight" })).toEqual(await client.wait(id));
  await expect(client.run("/client/async", { fail: true })).rejects.toMatchObject({
    message: expect.stringContaining("no stock"),
    outcome: { status: "error" },
  });
  const refused = await createClient({ url: product.gatewayUrl })
    .run("/client/sync", {})
    .catch((error) => error);
  expect(refused).toBeInstanceOf(LogicrailError);
  expect(refused).toMatchObject({ httpStatus: 401, outcome: undefined });
});
