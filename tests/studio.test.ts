import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { findProgram } from "../infra/toolchain/find-program.js";
import { shop } from "./fixtures/shop.ts";
import { openStudio, startBrowser } from "./support/browser.ts";
import { tempFolder } from "./support/folder.ts";
import { startProduct } from "./support/product.ts";
import { startWeb } from "./support/servers/web.ts";

const SLOW = { timeout: 240_000 };
const HOSTILE = `"'><img src=x onerror=alert(1)><script>alert(2)</script>`;
const LONG_NUMBER = "8202522731445525542";

const greeting = (more = "") => `import { EventAgent, type GenericContext, SessionStorageAgent } from "logicrail/sdk";
export async function run(ctx: GenericContext) {
  const payload = await ctx.payload();
  const { name = "World" } = "http" in payload ? JSON.parse(new TextDecoder().decode(payload.http.request.data)) : {};
  await SessionStorageAgent.putString("message", "Hello, " + name.trim() + "!");
  ${more}
}
`;
const AGGREGATOR = `import { ResultAgent, SessionStorageAgent } from "logicrail/sdk";
export async function run() {
  ResultAgent.finalize({ message: await SessionStorageAgent.get("message") });
}
`;
const EMIT = `await EventAgent.emit([{ labelName: "Greeted", sourceDID: "Desk", targetDID: name, meta: "with a smile" }]);`;

let browser;
let product;
let web;
let studio;
let page;

beforeAll(async () => {
  [browser, product, web] = await Promise.all([startBrowser(), startProduct(), startWeb(() => ({}))]);
  studio = await openStudio(browser, product);
  page = studio.page;
});
afterEach(() => expect(studio.faults.splice(0)).toEqual([]));
afterAll(() => browser?.close());

const see = (text, within = page) => within.getByText(text).first().waitFor();
const textOf = (label) => page.getByRole("region", { name: label, exact: true }).first().locator("pre").innerText();
const editorText = async () => (await page.locator(".view-lines").innerText()).replaceAll("\u00a0", " ");
/** As a link does, without loading the page again. */
const visit = (path) => page.evaluate((to) => history.pushState(null, "", to), path);
const liveFile = async (project, path) => (await product.api(`/projects/${project}/file?path=${path}`)).body.text;

async function deploy(comment) {
  await studio.button("Deploy").click();
  await studio.submit("Deploy", { Comment: comment });
}

async function downloaded(start) {
  const [file] = await Promise.all([page.waitForEvent("download"), start()]);
  return readFileSync(await file.path());
}

/** Deploys as Studio does, from elsewhere. */
async function deployEdits(project, files) {
  const baseRevision = (await product.api(`/projects/${project}`)).body.revision ?? 0;
  const json = { baseRevision, files: Object.entries(files).map(([path, text]) => ({ path, text })) };
  expect((await product.api(`/projects/${project}/edits`, { json })).body).toMatchObject({ changed: true });
}

const smallProject = (name, logic) => ({
  "logicrail.yaml": `project: ${name}\nprocesses:\n  main: { logic: [main.ts], aggregator: result.ts }\ntriggers:\n  call: { type: http, path: /${name}, auth: public, processes: [main] }\n`,
  "main.ts": logic,
  "result.ts": AGGREGATOR,
});

test("the first view is small, and comes under a strict policy", async () => {
  await see("Welcome to Logicrail");
  const scripts = await page.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .filter(({ name }) => name.endsWith(".js"))
      .map((each) => each.encodedBodySize),
  );
  const bytes = scripts.reduce((a, b) => a + b);
  expect(bytes).toBeGreaterThan(50_000);
  expect(bytes).toBeLessThan(300_000);
  const { headers } = await fetch(`${product.controlUrl}/projects/any/editor`);
  expect(headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
  );
  expect((await fetch(`${product.controlUrl}/assets/..%2Fstamp.json`)).status).toBe(404);
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);
  expect(await studio.violations()).toEqual([]);
});

test("from an empty installation to an event in the lineage graph", SLOW, async () => {
  await studio.button("New project").click();
  await studio.submit("Create", { Name: "Front desk #1" });
  await studio.button("New scenario").click();
  await studio.submit("Create", { "Scenario name": "Welcome", "Its first data process": "greet" });

  await studio.link("greet/main.ts").click();
  await studio.write(greeting("SessionStorageAgent.putStrin();"));
  await page.locator(".squiggly-error").waitFor();
  await studio.write(greeting("const = 1;"));
  await see("greet/main.ts:6", page.getByRole("region", { name: "Problems" }));
  await studio.write(greeting());
  await page.locator(".squiggly-error").first().waitFor({ state: "detached" });
  await studio.link("result.ts edited").click();
  await studio.write(AGGREGATOR);
  await page.getByLabel("Payload", { exact: true }).fill('{"name": "Ada"}');
  await studio.button("Run draft").click();
  expect(JSON.parse(await textOf("Result"))).toEqual({ message: "Hello, Ada!" });
  expect((await product.api("/processes")).body.total).toBe(0);
  await deploy("Greet visitors");

  await studio.link("Triggers").click();
  await studio.command("New trigger", "HTTP route");
  await studio.submit("Add", { Name: "hello", Path: "/it's/hello" });
  await deploy("Add a route");
  await studio.button("Create a key").click();
  await studio.fill({ Name: "visitors" });
  await studio.button("Create").click();
  const env = { LOGICRAIL_KEY: await textOf("Key"), PATH: dirname(await findProgram("curl")) };
  await page.keyboard.press("Escape");
  const line = await textOf("curl line");
  const call = async () => JSON.parse((await promisify(execFile)("/bin/sh", ["-c", line], { env })).stdout);
  expect((await call()).data).toEqual({ message: "Hello, World!" });

  await studio.link("Editor").click();
  await studio.write(greeting(EMIT));
  await deploy("Record each greeting");
  const { executionId } = (await call())._metadata;
  await call();

  await page.getByRole("link", { name: "Data discovery" }).click();
  await see("2 events");
  await page.getByPlaceholder("Execution id").fill(executionId);
  await see(/^1 event$/);
  await page.getByText("Graph", { exact: true }).click();
  const graph = page.getByRole("img", { name: "Lineage graph of 2 nodes and 1 edge" });
  await graph.locator("canvas").first().waitFor();
  // The one edge runs through the middle.
  await graph.click();
  expect(await textOf("Meta")).toBe("with a smile");
  await studio.link(executionId.slice(-8)).click();
  expect(JSON.parse(await textOf("Result"))).toEqual({ message: "Hello, World!" });

  const folder = join(tempFolder(), "pulled");
  await product.cli(["pull", "Front desk #1", folder]);
  expect(readFileSync(join(folder, "greet/main.ts"), "utf8")).toBe(greeting(EMIT));
});

test("finds a failed execution's line, fixes it and replays it", SLOW, async () => {
  await deployEdits("broken", smallProject("broken", greeting()));
  const failed = (await product.gateway("/broken", { json: { name: 7 } })).body._metadata.executionId;

  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Overview" }).click();
  await page.getByRole("cell", { name: /name.trim is not a function/ }).click();
  expect(await page.locator(".lines [data-tone=bad]").innerText()).toMatch(/^5\s+await .*name\.trim\(\)/);
  await studio.link("Open in editor").click();
  await page.locator(".linked-line").first().waitFor();
  // The cursor is on the line already.
  await page.keyboard.press("ControlOrMeta+L");
  await page.keyboard.insertText('await SessionStorageAgent.putString("message", "Hello, " + name + "!");\n');
  await deploy("Accept numbers");

  await page.goBack();
  await studio.button("Replay").click();
  await studio.submit("Replay");
  await see("Hello, 7!");
  await studio.link(failed.slice(-8)).click();
  await see("Success", page.getByRole("complementary"));
});

test("a draft outlives a reload, and two people cannot overwrite each other", SLOW, async () => {
  await deployEdits("shared", smallProject("shared", greeting()));
  await visit("/projects/shared/editor");
  await studio.write(greeting("// mine"));
  await page.reload();
  await expect.poll(editorText).toContain("// mine");

  await studio.button("Deploy").click();
  await deployEdits("shared", { "main.ts": `// theirs\n${greeting()}` });
  await page.getByRole("dialog").getByRole("button", { name: "Deploy" }).click();
  await see("is now at revision 2");
  await studio.submit("Cancel");
  await studio.button("Merge").click();
  await deploy("Both");
  expect(await liveFile("shared", "main.ts")).toBe(`// theirs\n${greeting("// mine")}`);

  await studio.link("Revisions").click();
  await see(/^\+\s+\/\/ mine$/);
  await studio.link("Revision 1").click();
  await studio.button("Roll back to this").click();
  await studio.submit("Roll back");
  expect(await liveFile("shared", "main.ts")).toBe(greeting());

  await studio.command("Actions for project shared", "Rename project");
  await studio.submit("Rename", { Name: "renamed" });
  expect((await product.api("/triggers?project=renamed")).body.items).toMatchObject([{ source: "POST /shared" }]);
  await studio.command("Actions for project renamed", "Delete project");
  await studio.submit("Delete");
  expect((await product.gateway("/shared", { json: {} })).status).toBe(404);
});

test("forms change the project file, and keep credentials out of it", SLOW, async () => {
  await product.deploy(shop(web.url));
  await visit("/projects/shop/editor");
  await studio.write("overwritten");
  await see("Read-only: deployed from the CLI");
  expect(await editorText()).toContain("interface Order");

  await studio.link("Agents").click();
  await studio.command("New agent", "HTTP service");
  await studio.submit("Add", { Name: "crm", URL: web.url, "User name": "desk", Password: "s3cret word" });

  await visit("/projects/shop/processes/checkout");
  await see("Ordered", page.getByRole("region", { name: "Chain" }));
  await studio.command("Actions for Record order", "Move up");
  await see("Draft: 1 file changed");
  await expect
    .poll(() => page.locator(".step .node-name").allInnerTexts())
    .toEqual(["Validate order", "Record order", "Charge card", "Reply"]);
  await studio.button("Edit settings").click();
  await studio.fill({ Name: "sell", Timeout: "soon" });
  await studio.button("Save").click();
  await see("expected a duration");
  await page.keyboard.press("Escape");
  await see("What you entered has not been saved");
  await studio.submit("Save", { Timeout: "30s" });

  await visit("/projects/shop/processes/daily-report");
  await studio.button("Add logic at position 1").click();
  await studio.submit("Add", { Take: ["Logic of this project"], File: ["checkout/validate.ts"] });
  await studio.command("Add trigger", "Schedule");
  await studio.fill({ Name: "monthly", "Cron expression": "0 6 1 * *" });
  await see("At 06:00, on day 1 of the month");
  await studio.submit("Add");
  await deploy("Through forms");

  const { processes, triggers } = (await product.api("/projects/shop")).body;
  expect(processes.map(({ name, timeoutMs, logic }) => [name, timeoutMs, logic.map((each) => each.name)])).toEqual([
    ["sell", 30_000, ["Validate order", "Record order", "Charge card"]],
    ["ship", 180_000, ["ship.ts"]],
    ["daily-report", 180_000, ["Validate order", "report.ts"]],
  ]);
  expect(triggers.map((each) => [each.name, each.processes[0].process])).toEqual(
    expect.arrayContaining([
      ["orders", "sell"],
      ["monthly", "daily-report"],
    ]),
  );
  const text = await liveFile("shop", "logicrail.yaml");
  expect(text).toContain("# The report is read in Berlin.");
  expect(text).not.toContain("s3cret");

  await visit("/settings/agents");
  await studio.button("Test crm").click();
  await see("Connected in");
  expect(web.seen.at(-1).headers.authorization).toBe(`Basic ${btoa("desk:s3cret word")}`);
  await visit("/triggers");
  await studio.button("Pause monthly").click();
  await studio.button("Resume monthly").waitFor();
  expect((await product.api("/projects/shop/triggers/monthly")).body.paused).toBe(true);
});

test("each type of trigger has a form, and one with wrong credentials shows on the overview", SLOW, async () => {
  const refusing = await startWeb((_, response) => void response.writeHead(403).end());
  const agents = `agents:
  drops: { type: files, url: "s3://in", endpoint: "${refusing.url}", region: eu-west-1, username: a, password: wrong }
  bus: { type: kafka, brokers: ["127.0.0.1:${refusing.port}"] }
`;
  const files = smallProject("kinds", greeting());
  await deployEdits("kinds", { ...files, "logicrail.yaml": files["logicrail.yaml"] + agents });
  await visit("/projects/kinds/triggers");
  const forms = {
    "File drop": { Name: "drop", Agent: ["drops"] },
    "Kafka topic": { Name: "feed", Agent: ["bus"], Topic: "orders", "Keep the order": ["Of each partition"] },
    Event: { Name: "react", Label: "Never*" },
    Failure: { Name: "alert" },
    "HTTP route": {
      Name: "hook",
      Path: "hook",
      "Who may call it": ["Callers who sign the body"],
      "Signing secret": "hush hush",
    },
  };
  for (const [type, fields] of Object.entries(forms)) {
    await studio.command("New trigger", type);
    if (type === "Kafka topic") await page.getByRole("dialog").getByLabel("Enabled").uncheck();
    await studio.submit("Add", fields);
  }
  await studio.link("Data processes").click();
  await studio.command("Actions for scenario default", "Rename");
  await studio.submit("Rename", { Name: "Intake" });
  await deploy("All types");
  expect((await product.api("/projects/kinds")).body).toMatchObject({
    processes: [{ scenario: "Intake" }],
    triggers: [
      { name: "call" },
      { type: "file", agent: "drops" },
      { type: "kafka", topic: "orders", ordering: "partition", enabled: false },
      { type: "event", label: "Never*" },
      { type: "failure" },
      { path: "/hook", auth: { hmac: { scheme: "body" } } },
    ],
  });
  expect(await liveFile("kinds", "logicrail.yaml")).not.toContain("hush");

  await expect.poll(async () => (await product.api("/projects/kinds/triggers/drop")).body.health).toBe("failing");
  await visit("/");
  await see("Trigger kinds / drop is failing");
  await visit("/projects/kinds");
  await studio.command("Actions for scenario Intake", "Delete");
  await studio.submit("Delete");
  await deploy("Empty it");
  expect((await product.api("/projects/kinds")).body).toMatchObject({ processes: [], triggers: [] });
});

test("users' text stays text, and numbers keep their digits", SLOW, async () => {
  const logic = `export async function run(ctx) {
    const text = new TextDecoder().decode((await ctx.payload()).http.request.data);
    const { note } = JSON.parse(text);
    LoggingAgent.warn(note);
    await EventAgent.emit([{ labelName: note, sourceDID: "=1+1", targetDID: note, meta: text }]);
    throw new Error(note);
  }`;
  await deployEdits("hostile", smallProject("hostile", logic));
  const payload = `{"id":${LONG_NUMBER},"note":${JSON.stringify(HOSTILE)}}`;
  await visit("/projects/hostile/editor");
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([`\uFEFF${text}\r\n`], "order.json", { type: "application/json" }));
    return transfer;
  }, payload);
  await page.getByLabel("Payload", { exact: true }).dispatchEvent("drop", { dataTransfer });
  await studio.button("Run").click();
  await see(`Error: ${HOSTILE}`);

  await studio.link("Open execution").click();
  await page.getByRole("heading", { name: `Error: ${HOSTILE}` }).waitFor();
  await studio.link("Payload").click();
  expect(await textOf("Payload")).toContain(`"id": ${LONG_NUMBER},`);
  expect(String(await downloaded(() => studio.button("Download").click()))).toBe(`\uFEFF${payload}\r\n`);
  await studio.link("Logs 1").click();
  expect(await page.locator(".logs").innerText()).toContain(HOSTILE);

  await visit("/discovery?project=hostile");
  await studio.link(HOSTILE).waitFor();
  expect(String(await downloaded(() => studio.command("Export", "CSV")))).toContain(",'=1+1,");
  await studio.link(HOSTILE).click();
  await page.getByRole("complementary").getByRole("link", { name: "=1+1" }).press("Enter");
  expect(await textOf("Meta")).toContain(`"id": ${LONG_NUMBER},`);
  expect(await page.locator("main img, main script").count()).toBe(0);
});

test("cancels and replays in bulk", SLOW, async () => {
  const files = smallProject("bulk", "export const run = () => new Promise((done) => setTimeout(done, 170_000));");
  await deployEdits("bulk", files);
  await Promise.all([1, 2, 3].map(() => product.api("/projects/bulk/processes/main/run", { json: {} })));
  const total = async (status) => (await product.api(`/executions?project=bulk&status=${status}`)).body.total;

  await visit("/executions?project=bulk");
  await see("3 executions");
  await page
    .getByRole("checkbox", { name: /^Choose \w{8}$/ })
    .first()
    .check();
  await studio.button("Cancel 1").click();
  await studio.submit("Cancel them");
  expect(await total("cancelled")).toBe(1);
  await studio.command("Actions for all that match", "Cancel all that are unfinished");
  await studio.submit("Cancel them");
  await expect.poll(() => total("cancelled")).toBe(3);

  await deployEdits("bulk", { "main.ts": greeting() });
  await page.getByLabel("Status").first().click();
  await page.getByRole("option", { name: "Cancelled" }).click();
  await studio.command("Actions for all that match", "Replay all that match");
  await studio.submit("Replay them");
  await expect.poll(() => total("success")).toBe(3);
});

test("a graph grows node by node and shows its gaps", SLOW, async () => {
  await product.deploy(shop(web.url));
  for (const id of ["order 6", "order 7"])
    await product.gateway("/orders", { json: { id, customer: "c", items: [{ sku: "a", price: 1 }] } });
  await expect.poll(async () => (await product.api("/events?label=Shipped")).body.total).toBe(1);

  await visit("/discovery?view=graph&label=Ordered");
  await page.getByRole("img", { name: "3 nodes and 2 edges" }).waitFor();
  for (const [label, name] of [
    ["Side", "Targets of"],
    ["Has the label", "Ordered"],
    ["Lacks the label", "Shipped"],
  ]) {
    await page.getByLabel(label).first().click();
    await page.getByRole("option", { name }).click();
  }
  await see(/^1 gap$/);
  await studio.link("order 7").click();
  await studio.button("Expand downstream").click();
  await page.getByRole("img", { name: "4 nodes and 3 edges" }).waitFor();
  expect(String(await downloaded(() => studio.command("Export", "CSV")))).toContain("order 7,payment 7,Paid");
});

test("a viewer signs in by keyboard, and is offered only what the role allows", SLOW, async () => {
  await visit("/settings/users");
  await studio.button("New user").click();
  await studio.submit("Create", { Name: "analyst", Password: "long enough" });
  await visit("/settings/roles?project=shop");
  await studio.button("Give a role").click();
  await studio.submit("Save", { User: "analyst" });

  const viewer = await openStudio(browser, product, { signIn: false });
  await viewer.go("/projects/shop/processes/checkout");
  await viewer.page.getByLabel("Name").waitFor();
  expect(await viewer.violations()).toEqual([]);
  await viewer.page.keyboard.press("Tab");
  await viewer.page.keyboard.type("analyst");
  await viewer.page.keyboard.press("Tab");
  await viewer.page.keyboard.type("long enough\n");
  await viewer.link("Validate order").waitFor();
  expect(await viewer.page.getByRole("main").getByRole("button").count()).toBe(0);
  await viewer.go("/projects/broken");
  await see("This needs the viewer role", viewer.page.getByRole("alert"));
  await viewer.command(/^analyst/, "Sign out");
  await viewer.button("Sign in").waitFor();
  expect(viewer.faults).toEqual([]);
  await viewer.page.context().close();
});

test("no screen has a serious accessibility fault, in either theme", SLOW, async () => {
  const failed = (await product.gateway("/orders", { json: { id: "order 8", items: [] } })).body._metadata.executionId;
  const screens = {
    "/": "Busiest data processes",
    "/projects?q=storefront": "Orders /",
    "/projects/shop": "Reporting",
    "/projects/shop/processes/checkout": "Run time",
    "/projects/shop/editor": "interface",
    "/projects/shop/triggers?trigger=weekdays": "Monday through Friday",
    "/projects/shop/agents": "payments",
    "/projects/shop/revisions": "logicrail.yaml",
    "/triggers": "partner-orders",
    "/executions?project=shop": "has no items",
    [`/executions/${failed}`]: "throw new RangeError",
    "/discovery?project=shop": "Parcel post",
    "/discovery?project=shop&view=graph": "5 edges",
    "/settings/secrets?project=shop": "CRM_PASSWORD",
    "/settings/keys": "visitors",
    "/settings/builds?project=shop": "Revision 1",
    "/settings/audit?action=secret": "secret.set",
  };
  const found = [];
  async function check(name) {
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
      await expect
        .poll(() => page.evaluate(() => document.getAnimations().some((each) => each instanceof CSSTransition)))
        .toBe(false);
      found.push(...(await studio.violations()).map((fault) => `${name}, ${colorScheme}: ${fault}`));
    }
  }
  for (const [path, text] of Object.entries(screens)) {
    await visit(path);
    await see(text, page.getByRole("main"));
    await check(path);
  }
  await visit("/projects/shop/triggers");
  await studio.button("Edit orders").click();
  await page.getByRole("dialog").waitFor();
  await check("a form");
  expect(found).toEqual([]);
});
