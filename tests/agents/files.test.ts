import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { ListMultipartUploadsCommand, PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openTestAgents } from "../support/agents.ts";
import { tempFolder, writeFiles } from "../support/folder.ts";
import { createCertificates } from "../support/servers/certificates.ts";
import { startFtp } from "../support/servers/ftp.ts";
import { startMinio } from "../support/servers/minio.ts";
import { startSsh } from "../support/servers/ssh.ts";

let agents;
let servers;
let filesRoot;
beforeAll(async () => {
  filesRoot = tempFolder({ "root/.keep": "" });
  const [s3, sftp, ftp, ftps, opened] = await Promise.all([
    startMinio(),
    startSsh(),
    startFtp(),
    createCertificates().then(startFtp),
    openTestAgents({ LOGICRAIL_FILES_ROOT: filesRoot, LOGICRAIL_MAX_AGENT_REPLY: "2MB" }),
  ]);
  agents = opened;
  const local = { agent: { type: "files", url: "file:root" }, folder: join(filesRoot, "root") };
  servers = { s3, sftp, ftp, ftps, local };
});
afterAll(() => agents.close());

/** Logic that is handed the client of the agent `it`. */
const withFiles = (logic) => `async (args) => (${logic})(await FileStorageAgent.acquire("it"), args)`;
const runOn = (agent, logic, args) => agents.run({ it: agent }, withFiles(logic), args);

describe.each(["s3", "sftp", "ftp", "ftps", "local"])("%s", (kind) => {
  const run = (logic, args) => runOn(servers[kind].agent, logic, args);

  test("puts, gets, lists and deletes files, whatever their names", async () => {
    const names = ["a b+ü.csv", "-rf", "100%25 #1?.txt", "x&y=z;'q\".json", " lead", "[a]*{b}", "~"].sort();
    const result = await run(
      async (files, { names }) => {
        const sizes = [];
        const contents = [];
        for (const name of names) sizes.push(await files.simplePut(`odd/in/${name}`, name, { ensureDir: true }));
        for (const name of names) contents.push(new TextDecoder().decode(await files.simpleGet(`/odd/in/${name}`)));
        const listed = await files.list("odd/in");
        await files.createDirAll("odd/x/y");
        await files.createDirAll("odd/x/y");
        await files.simplePut("odd/bytes", "first");
        await files.simplePut("odd/bytes", new Uint8Array([0, 255, 128, 13, 10]));
        for (let count = 0; count < 5; count++) await files.simplePut("odd/empty", "");
        for (const name of names) await files.delete(`odd/in/${name}`);
        const [bytes, empty] = [[...(await files.simpleGet("odd/bytes"))], [...(await files.simpleGet("odd/empty"))]];
        return {
          sizes,
          contents,
          listed,
          bytes,
          empty,
          top: await files.list("odd/"),
          left: await files.list("odd/in"),
        };
      },
      { names },
    );
    expect(result).toEqual({
      sizes: names.map((name) => Buffer.byteLength(name)),
      contents: names,
      listed: names.map((name) => ({ name, type: "file" })),
      bytes: [0, 255, 128, 13, 10],
      empty: [],
      top: [
        { name: "bytes", type: "file" },
        { name: "empty", type: "file" },
        // S3 has a folder only while something is in it.
        ...(kind === "s3" ? [] : [{ name: "in", type: "directory" }]),
        { name: "x", type: "directory" },
      ],
      left: [],
    });
  });

  test("streams a file both ways that is too large to get whole", async () => {
    const size = 17 * 2 ** 20 + 17;
    const result = await run(async (files) => {
      async function* chunks() {
        const chunk = new Uint8Array(2 ** 20 + 1);
        for (let count = 0; count < 17; count++) yield chunk.fill(count);
      }
      const written = await files.simplePut("big", chunks());
      const copied = await files.simplePut("copy", files.stream("big"));
      const digests = [];
      for await (const chunk of files.stream("copy")) {
        digests.push([chunk.length, new Uint8Array(await crypto.subtle.digest("SHA-256", chunk)).join()]);
      }
      return { written, copied, digests, whole: await caught(files.simpleGet("big")) };
    });
    expect(result).toMatchObject({ written: size, copied: size, whole: { code: "REPLY_TOO_LARGE" } });
    expect(result.whole.message).toMatch(/2 ?MB \(LOGICRAIL_MAX_AGENT_REPLY\); stream it/);
    const content = Buffer.concat(Array.from({ length: 17 }, (_, count) => Buffer.alloc(2 ** 20 + 1, count)));
    let end = 0;
    for (const [length, digest] of result.digests) {
      end += length;
      expect(digest).toBe(
        createHash("sha256")
          .update(content.subarray(end - length, end))
          .digest()
          .join(),
      );
    }
    expect(end).toBe(size);
  });

  test("readers that stop early leave the agent usable", async () => {
    const result = await run(async (files) => {
      await files.simplePut("early", new Uint8Array(6 * 2 ** 20));
      for (let count = 0; count < 6; count++) for await (const _ of files.stream("early")) break;
      return files.simplePut("after", "ok");
    });
    expect(result).toBe(2);
  });

  test("a write that fails or is cancelled leaves the old file, and nothing else", async () => {
    const { folder, agent, client, bucket } = servers[kind];
    const start = await agents.define(
      { it: agent },
      withFiles(async (files, { hang }) => {
        await files.simplePut("kept/file", "old", { ensureDir: true });
        async function* failing() {
          for (let count = 0; count < 20; count++) yield new Uint8Array(2 ** 20);
          if (hang) await files.simplePut("kept/reached", "").then(() => new Promise(() => {}));
          throw new Error("no more");
        }
        return caught(files.simplePut("kept/file", failing()));
      }),
    );
    expect((await start()).data.message).toBe("no more");
    const hanging = start({ hang: true });
    await expect.poll(() => run((files) => files.list("kept"))).toHaveLength(2);
    hanging.cancel();
    expect((await hanging).records).toContainEqual(
      expect.objectContaining({ call: "simplePut", target: "kept/file", error: expect.stringMatching(/task ended/) }),
    );
    expect(await run(async (files) => new TextDecoder().decode(await files.simpleGet("kept/file")))).toBe("old");
    if (folder) await expect.poll(() => readdirSync(join(folder, "kept")).sort()).toEqual(["file", "reached"]);
    else {
      const uploads = async () => (await client.send(new ListMultipartUploadsCommand({ Bucket: bucket }))).Uploads;
      await expect.poll(uploads).toBeUndefined();
    }
  });

  test("an error names the agent, the call and the server's code", async () => {
    const code = { s3: "NoSuchKey", sftp: "NO_SUCH_FILE", local: "ENOENT" }[kind] ?? "550";
    const error = await run((files) => caught(files.simpleGet("missing.csv")));
    expect(error).toMatchObject({ name: "AgentError", agent: "it", call: "simpleGet", code });
    expect(error.message).toMatch(/^Agent "it", simpleGet: /);
    expect(error.message).not.toContain(filesRoot);
  });

  test("A2: no path or link leaves the root", async () => {
    const { folder } = servers[kind];
    const paths = ["../outside/secret", "a/../../outside/secret", "..\\outside\\secret", "/../outside/secret"];
    if (folder) {
      const outside = join(dirname(folder), "outside");
      writeFiles(outside, { secret: "private" });
      chmodSync(outside, 0o777);
      symlinkSync(outside, join(folder, "door"));
      symlinkSync(join(outside, "secret"), join(folder, "window"));
      paths.push("door/secret");
    }
    const result = await run(
      async (files, { paths }) => {
        const codes = new Set();
        for (const path of paths) {
          const parent = path.slice(0, -7);
          codes.add((await caught(files.simpleGet(path))).code);
          codes.add((await caught(files.simplePut(path, "changed", { ensureDir: true }))).code);
          codes.add((await caught(files.delete(path))).code);
          codes.add((await caught(files.list(parent))).code);
          codes.add((await caught(files.createDirAll(`${parent}/new`))).code);
        }
        const window = await caught(files.simpleGet("window"));
        const top = await files.list();
        await files.simplePut("window", "changed");
        return { codes: [...codes], window, top, encoded: await caught(files.simpleGet("%2e%2e/outside/secret")) };
      },
      { paths },
    );
    expect(result.codes).toEqual(["OUTSIDE_AGENT"]);
    expect(result.encoded.name).toBe("AgentError");
    if (!folder) return;
    expect(result.window.code).toBe("OUTSIDE_AGENT");
    expect(result.top).toContainEqual({ name: "door", type: "symbolicLink" });
    expect(readdirSync(join(folder, "../outside"))).toEqual(["secret"]);
    expect(readFileSync(join(folder, "../outside/secret"), "utf8")).toBe("private");
  });

  test("many tasks copy at once, and each leaves its calls and its lineage", async () => {
    const { agent } = servers[kind];
    await run((files) => files.simplePut("many/source", new Uint8Array(300_000), { ensureDir: true }));
    const start = await agents.define(
      { it: agent },
      withFiles((files, { n }) => files.simplePut(`many/${n}`, files.stream("./many/source"))),
    );
    const all = await Promise.all(Array.from({ length: 20 }, (_, n) => start({ n })));
    expect(all.map(({ data }) => data)).toEqual(all.map(() => 300_000));
    const place = `file:${agent.url.replace(/\/\/.*@/, "//").replace(/^file:/, "file:///")}`;
    expect(all[7].edges).toEqual([
      { label: "read by", source: `${place}/many/source`, target: "process:test/test" },
      { label: "writes", source: "process:test/test", target: `${place}/many/7` },
    ]);
    expect(all[7].records.map(({ call, error }) => [call, error]).sort()).toEqual([
      ["simplePut", undefined],
      ["stream", undefined],
    ]);
  });

  test("a trial lists the root", async () => {
    expect(await agents.trial(servers[kind].agent)).toMatchObject({ ok: true, found: "listed the agent's root" });
  });
});

test("S3 lists past a page of 1,000 objects", async () => {
  const { client, bucket, agent } = servers.s3;
  for (let start = 0; start < 1001; start += 77) {
    const put = (_, n) =>
      client.send(new PutObjectCommand({ Bucket: bucket, Key: `in/paged/${start + n}`, Body: "x" }));
    await Promise.all(Array.from({ length: 77 }, put));
  }
  expect(await runOn(agent, async (files) => new Set((await files.list("paged")).map(({ name }) => name)).size)).toBe(
    1001,
  );
});

test("wrong credentials are explained", async () => {
  const { s3, sftp, ftp } = servers;
  const { privateKey: _, ...keyless } = sftp.agent;
  const trials = await Promise.all(
    [s3.agent, keyless, ftp.agent].map((agent) => agents.trial({ ...agent, password: "wrong one" })),
  );
  expect(trials.map(({ code }) => code)).toEqual(["SignatureDoesNotMatch", "AUTHENTICATION_FAILED", "530"]);
  for (const { advice } of trials) expect(advice).toMatch(/refused the credentials/);
  expect(await agents.trial({ ...s3.agent, url: "s3://none" })).toMatchObject({ ok: false, code: "NoSuchBucket" });
});

test("SFTP needs the server's host key, and any of its keys will do", async () => {
  const { agent, otherHostKey } = servers.sftp;
  const wrong = await agents.trial({ ...agent, hostKey: `SHA256:${"A".repeat(43)}` });
  expect(wrong).toMatchObject({ code: "HOST_KEY_MISMATCH", error: expect.stringContaining(agent.hostKey) });
  const savedOnWindows = agent.privateKey.trim().replaceAll("\n", "\r\n");
  expect(await agents.trial({ ...agent, hostKey: otherHostKey, privateKey: savedOnWindows })).toMatchObject({
    ok: true,
  });
  expect(await agents.check({ ...agent, hostKey: undefined })).toEqual([expect.stringMatching(/needs a hostKey/)]);
});

test("FTPS verifies the certificate, and never falls back to plain text", async () => {
  const { ftp, ftps } = servers;
  expect((await agents.trial({ ...ftps.agent, ca: undefined })).advice).toMatch(/private authority/);
  expect(await agents.trial({ ...ftp.agent, url: ftp.agent.url.replace("ftp:", "ftps:") })).toMatchObject({
    ok: false,
  });
  const elsewhere = await startFtp(await createCertificates("DNS:other.example"));
  expect((await agents.trial(elsewhere.agent)).code).toBe("ERR_TLS_CERT_ALTNAME_INVALID");
});

test("a file: agent stays in the files root, and is off without one", async () => {
  const outside = tempFolder({ secret: "private" });
  for (const url of [`file://${outside}`, "file:..", "file:root/../..", "file:%2e%2e", "file:///"]) {
    expect(await agents.check({ type: "files", url })).toEqual([expect.stringMatching(/not in the files root/)]);
  }
  symlinkSync(outside, join(filesRoot, "linked"));
  const linked = await runOn({ type: "files", url: "file:linked" }, async (files) => [
    await caught(files.simpleGet("secret")),
    await caught(files.createDirAll("new")),
  ]);
  expect(linked).toMatchObject([{ code: "OUTSIDE_AGENT" }, { code: "OUTSIDE_AGENT" }]);
  expect(existsSync(join(outside, "new"))).toBe(false);

  mkdirSync(join(filesRoot, "absolute"));
  expect(await agents.trial({ type: "files", url: `file://${filesRoot}/absolute` })).toMatchObject({ ok: true });
  expect(
    await runOn({ type: "files", url: "file:not/yet" }, (files) => files.simplePut("a", "b", { ensureDir: true })),
  ).toBe(1);

  const without = await openTestAgents({ LOGICRAIL_REDIS_URL: agents.context.settings.redisUrl });
  expect(await without.check(servers.local.agent)).toEqual([expect.stringMatching(/--files-root/)]);
  await without.close();
});
