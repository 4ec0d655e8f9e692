import { mkdirSync, renameSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { tempFolder, writeFiles } from "../support/folder.ts";
import { startFtp } from "../support/servers/ftp.ts";
import { startMinio } from "../support/servers/minio.ts";
import { startSsh } from "../support/servers/ssh.ts";
import { createUnit } from "../support/services.ts";
import { projectOf, resultOf, watchProject } from "../support/triggers.ts";
import { until } from "../support/until.ts";
import { startValkey } from "../support/valkey.ts";

vi.setConfig({ maxConcurrency: 20, testTimeout: 180_000 });

const READ = `export async function main({ path, size }) {
  const bytes = await (await FileStorageAgent.acquire("drops")).simpleGet(path);
  return { path, size, text: new TextDecoder().decode(bytes) };
}`;
const NAME = "export const main = ({ path }) => ({ path });";

const root = tempFolder();
let unit;
let replicas;
let minio;
const stores = {};
beforeAll(async () => {
  unit = await createUnit({ redisUrl: (await startValkey()).url, env: { LOGICRAIL_FILES_ROOT: root } });
  await unit.serve(["control", "history", "worker"]);
  [minio, stores.sftp, stores.ftp, ...replicas] = await Promise.all([
    startMinio(),
    startSsh(),
    startFtp(),
    unit.serve(["triggers"]),
    unit.serve(["triggers"]),
  ]);
  stores.local = localStore("local");
});

function localStore(name, files = {}) {
  const folder = join(root, name);
  mkdirSync(folder);
  writeFiles(folder, files);
  return { folder, agent: { type: "files", url: `file:${name}` } };
}

async function watch(project, agent, trigger = {}, logic = NAME) {
  const triggers = { drop: { type: "file", agent: "drops", every: "200ms", settle: "100ms", ...trigger } };
  await unit.deploy(projectOf(project, { agents: { drops: agent }, triggers, logic }));
  return watchProject(unit, project);
}

const put = (Key, Body) => minio.client.send(new PutObjectCommand({ Bucket: minio.bucket, Key, Body }));
const pathsOf = (executions) => executions.map((each) => resultOf(each).path).sort();

/** In one step, so that no poll sees it half written, however slow the machine is. */
function drop(folder, name, text) {
  writeFiles(folder, { ".next": text });
  renameSync(join(folder, ".next"), join(folder, name));
}

describe.concurrent("with two replicas", () => {
  test.for(["local", "sftp", "ftp"])("%s: each version of a new file runs once, with its name intact", async (name) => {
    const { folder, agent } = stores[name];
    writeFiles(folder, { "old.csv": "old" });
    utimesSync(join(folder, "old.csv"), 1e9, 1e9);
    const watched = await watch(name, agent, { match: "*.csv" }, READ);
    drop(folder, "other.txt", "no");
    drop(folder, "a b+ü.csv", "one");
    await watched.ended(1);
    drop(folder, "a b+ü.csv", "second");
    const executions = await watched.ended(2);
    expect(executions.map(resultOf)).toEqual([
      { path: "a b+ü.csv", size: 3, text: "one" },
      { path: "a b+ü.csv", size: 6, text: "second" },
    ]);
    expect(executions[0]).toMatchObject({ key: "a b+ü.csv", trigger: { type: "File" } });
    await watched.act("drop", "pause");
  });

  test("patterns reach into folders, and pass over hidden files, unfinished files and links", async () => {
    const wanted = ["in/2027/01/b.csv", "in/a.csv", "top.json"];
    const others = ["in/.hidden.csv", "in/.git/c.csv", "in/d.csv.part", "out/e.csv", "in/deep/f.json"];
    const { agent, folder } = localStore("tree", Object.fromEntries([...wanted, ...others].map((path) => [path, ""])));
    symlinkSync(folder, join(folder, "in", "loop"));
    const tree = await watch("tree", agent, { match: ["./in/**/*.csv*", "*.json"], existing: true });
    await tree.ended(3);
    drop(folder, "last.json", "");
    expect(pathsOf(await tree.ended(4))).toEqual([...wanted, "last.json"].sort());
  });

  test("T10: a file that is still growing runs only once it has settled", async () => {
    const { agent, folder } = localStore("growing");
    const growing = await watch("growing", agent, { settle: "2s" }, READ);
    const writtenAt = [];
    while (writtenAt.length < 8) {
      writtenAt.push(Date.now());
      writeFiles(folder, { "log.txt": "x".repeat(writtenAt.length) });
      await until(() => Date.now() > writtenAt.at(-1) + 200);
    }
    await until(async () => (await growing.ended(1)).some((each) => resultOf(each).size === 8));
    // Only a machine that stalled this test for two seconds may have let an earlier size run.
    for (const { payload, createdAt } of await growing.ended(1)) {
      const { size } = payload.fields;
      expect(Math.min(writtenAt[size] ?? Infinity, Date.parse(createdAt)) - writtenAt[size - 1]).toBeGreaterThanOrEqual(
        1900,
      );
    }
  });

  test("a file that is moved in with an old date runs, also if it came during a pause", async () => {
    const { agent, folder } = localStore("moved");
    const moved = await watch("moved", agent);
    await moved.act("drop", "pause");
    writeFiles(folder, { "archive.zip": "" });
    utimesSync(join(folder, "archive.zip"), 1e9, 1e9);
    await moved.act("drop", "resume");
    expect(pathsOf(await moved.ended(1))).toEqual(["archive.zip"]);
  });

  test("a folder that is away shows in health, and its files do not run again when it is back", async () => {
    const { agent, folder } = localStore("mount", { "a.txt": "" });
    const mount = await watch("mount", agent, { existing: true });
    await mount.ended(1);
    renameSync(folder, `${folder}-away`);
    expect((await mount.becomes("drop", "failing")).reason).toMatch(/no such file/i);
    renameSync(`${folder}-away`, folder);
    drop(folder, "b.txt", "");
    expect(pathsOf(await mount.ended(2))).toEqual(["a.txt", "b.txt"]);
    await mount.becomes("drop", "healthy");
  });

  test("T11: a deploy with wrong credentials says so, and so does the trigger's health", async () => {
    const agent = { ...minio.agent, password: "not the password" };
    const triggers = { drop: { type: "file", agent: "drops" } };
    const dir = await unit.deploy(projectOf("locked", { agents: { drops: agent }, triggers, logic: NAME }));
    expect((await watchProject(unit, "locked").becomes("drop", "failing")).lastError.message).toMatch(/signature/i);
    expect((await unit.cli(["deploy", dir])).stdout).toMatch(/Trigger "drop" is not ready: .*signature/i);
  });

  test("T10: all pages of 1,001 objects run", async ({ expect }) => {
    for (let from = 0; from < 1001; from += 91) {
      await Promise.all(Array.from({ length: 91 }, (_, index) => put(`many/${from + index}`, "x")));
    }
    const agent = { ...minio.agent, url: `s3://${minio.bucket}/many` };
    const many = await watch("many", agent, { existing: true, settle: undefined, every: "1s" });
    await expect.poll(() => many.total("status=success")).toBe(1001);
  });
});

test("T10: an object runs once for each version, also when it was overwritten while every replica was dead", async () => {
  const bucket = await watch("bucket", minio.agent, { settle: undefined }, READ);
  await put("in/a b+ü.csv", "one");
  await put("in/same.csv", "same");
  await bucket.ended(2);
  await Promise.all(replicas.map((replica) => replica.stop("SIGKILL")));
  await put("in/a b+ü.csv", "two");
  await replicas[0].start();
  await bucket.ended(3);
  await put("in/last.csv", "last");
  const results = (await bucket.ended(4)).map(resultOf);
  expect(results.map(({ path, text }) => `${path} ${text}`).sort()).toEqual([
    "a b+ü.csv one",
    "a b+ü.csv two",
    "last.csv last",
    "same.csv same",
  ]);
  expect(await watchProject(unit, "many").total()).toBe(1001);
});
