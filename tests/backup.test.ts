import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { BACKUP_FORMAT } from "../shared/backup/archive.ts";
import { count, FIXTURE_KEY, setUpStoredProject, USER } from "./fixtures/stored-project.ts";
import { runCli } from "./support/cli.ts";
import { tempFolder } from "./support/folder.ts";
import { startProduct } from "./support/product.ts";

const fixtureOf = (format) => join(import.meta.dirname, "fixtures", `backup-${format}.tar.gz`);
const totalOf = async (product, path) => (await product.api(path)).body.total;
const unfinishedOf = async (product) =>
  (await totalOf(product, "/executions?status=queued")) + (await totalOf(product, "/executions?status=running"));

test("a backup taken under load brings back all that was accepted, exactly once", { timeout: 180_000 }, async () => {
  const original = await startProduct();
  await setUpStoredProject(original);
  await count(original);
  const accepted = [];
  let isBusy = true;
  const callers = Array.from({ length: 4 }, async () => {
    while (isBusy)
      accepted.push(
        (await original.gateway("/record", { json: { n: accepted.length } })).headers.get("x-execution-id"),
      );
  });
  await expect.poll(() => totalOf(original, "/events")).toBeGreaterThan(50);
  const before = [...accepted];
  const file = join(tempFolder(), "backup.tar.gz");
  expect(await original.cli(["backup", file])).toMatchObject({ code: 0, stderr: expect.stringContaining("NOT in it") });
  isBusy = false;
  await Promise.all(callers);
  await expect.poll(() => totalOf(original, "/events")).toBe(accepted.length);
  await original.stop("SIGKILL");

  const keyFile = join(original.data, "secret-keys");
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(gunzipSync(readFileSync(file)).includes(readFileSync(keyFile, "utf8").trim())).toBe(false);
  const data = join(tempFolder(), "data");
  expect(await runCli(["restore", file, "--data", data, "--secret-keys", keyFile])).toMatchObject({
    code: 0,
    stderr: "",
  });

  const restored = await startProduct({ data });
  await expect.poll(() => unfinishedOf(restored), { timeout: 120_000 }).toBe(0);
  const ids = [];
  for (let cursor = ""; cursor !== null; ) {
    const { items, next } = (
      await restored.api(`/executions?process=record&status=success&limit=1000&cursor=${cursor}`)
    ).body;
    ids.push(...items.map(({ id }) => id));
    cursor = next;
  }
  const kept = new Set(ids);
  expect([kept.size, before.filter((id) => !kept.has(id))]).toEqual([ids.length, []]);
  expect(await totalOf(restored, "/events")).toBe(ids.length);
  expect((await restored.api("/lineage?node=source")).body.edges).toMatchObject([{ count: ids.length }]);
  expect((await count(restored)).body.data).toEqual({ count: 2 });
});

test.each(Array.from({ length: BACKUP_FORMAT }, (_, index) => index + 1))(
  "the stored backup of format %i opens, and its waiting work runs",
  async (format) => {
    const data = join(tempFolder(), "data");
    const { stdout, stderr } = await runCli(["restore", fixtureOf(format), "--data", data, "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ projects: ["stored"], lockedSecrets: ["stored/HOOK"] });
    expect(stderr).toContain("secret-keys");

    const product = await startProduct({
      data,
      env: { LOGICRAIL_SECRET_KEYS: FIXTURE_KEY, LOGICRAIL_RETENTION: "10000d" },
    });
    await expect.poll(() => totalOf(product, "/executions?status=success")).toBe(2);
    expect((await product.api("/events")).body.items.map(({ meta }) => meta)).toEqual(["2", "1"]);
    expect((await count(product)).status).toBe(200);
    expect((await product.api("/session/token", { json: USER })).body.grants).toEqual([
      { project: "stored", role: "owner" },
    ]);
    expect((await product.api("/audit?action=project.deploy")).body.items).toMatchObject([{ revision: 1 }]);
    expect((await product.api("/projects/stored/file?path=record.js")).body.text).toContain("EventAgent.emit");
  },
);

describe("a restore that is refused harms nothing", () => {
  const whole = readFileSync(fixtureOf(BACKUP_FORMAT));
  const newer = gzipSync(
    Buffer.from(gunzipSync(whole).toString("latin1").replace(`"format": ${BACKUP_FORMAT}`, '"format": 9'), "latin1"),
  );

  test.each([
    ["a backup from a newer version", newer, {}, "newer Logicrail"],
    ["a backup that was cut off", whole.subarray(0, -20), {}, "not a whole Logicrail backup"],
    ["a folder in use", whole, { "unit.json": "{}" }, "never overwrites"],
  ])("%s", async (_, bytes, files, cause) => {
    const [file, data] = [join(tempFolder(), "backup"), tempFolder(files)];
    writeFileSync(file, bytes);
    expect(await runCli(["restore", file, "--data", data])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
    expect(readdirSync(data).filter((name) => name !== "up.sock")).toEqual(Object.keys(files));
  });
});
