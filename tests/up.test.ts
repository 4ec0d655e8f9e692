import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { runCli } from "./support/cli.ts";
import { projectFolder } from "./support/client.ts";
import { tempFolder } from "./support/folder.ts";
import { call } from "./support/http.ts";
import { listProcesses, processTree } from "./support/processes.ts";
import { startProduct } from "./support/product.ts";
import { startValkey } from "./support/valkey.ts";

const FREE_PORTS = ["--port", "0", "--control-port", "0"];

const waiter = {
  "logicrail.yaml": {
    project: "waiter",
    processes: { wait: { logic: ["wait.js"] } },
    triggers: { wait: { type: "http", method: "POST", path: "/wait", auth: "public", processes: ["wait"] } },
  },
  "wait.js": `export async function main({ ms }) {
    if (ms < 0) for (;;);
    await new Promise((resolve) => setTimeout(resolve, ms));
    return { ms };
  }`,
};

const needsSecret = {
  "logicrail.yaml": {
    project: "locked",
    agents: { crm: { type: "http", url: "http://127.0.0.1:1", headers: { authorization: `\${secret.CRM}` } } },
    processes: { idle: { logic: [{ file: "idle.js", agents: ["crm"] }] } },
  },
  "idle.js": "export const main = () => ({});",
};

async function survivorsOf(processes) {
  const alive = new Set(listProcesses().map(({ pid }) => pid));
  return processes.filter(({ pid }) => alive.has(pid));
}

describe("a running installation", () => {
  let product;
  const wait = (ms) => product.gateway("/wait", { json: { ms } });
  const openCount = async () => {
    const lists = await Promise.all(["queued", "running"].map((status) => product.api(`/executions?status=${status}`)));
    return lists[0].body.total + lists[1].body.total;
  };
  beforeAll(async () => {
    // Too long a path for a Unix socket, with a space in it.
    const data = join(tempFolder(), "my data", "x".repeat(100));
    product = await startProduct({ data, projects: [needsSecret, waiter], workers: 2 });
  });

  test("stays up when a folder lacks a secret, so that the secret can be set", () => {
    expect(product.supervisor.output()).toMatch(/was not deployed:\n.*CRM/);
  });

  test("keeps its token and keys from other users, and out of its log", () => {
    for (const name of ["local.json", "unit.json", "secret-keys", "valkey", "clickhouse"]) {
      expect(statSync(join(product.data, name)).mode & 0o077, name).toBe(0);
    }
    expect(product.supervisor.output()).not.toContain(product.token);
  });

  test("has one /metrics for all its processes, and none on the gateway", async () => {
    const { text } = await call(`${product.controlUrl}/metrics`);
    const children = [...text.matchAll(/^logicrail_process_cpu_seconds_total\{child="(.+)"\} \d/gm)];
    expect(children.map(([, name]) => name).sort()).toEqual(["back", "front", "worker-2"]);
    expect(text.split("\n").filter((line) => !/^(#|logicrail_|$)/.test(line))).toEqual([]);
    expect((await product.gateway("/metrics")).status).toBe(404);
  });

  test("refuses a second start on its folder or its port, and carries on", async () => {
    const sameFolder = await runCli(["up", "--data", product.data, ...FREE_PORTS]);
    expect(sameFolder).toMatchObject({ code: 1, stderr: expect.stringContaining(`process ${product.supervisor.pid}`) });
    const { port } = new URL(product.gatewayUrl);
    const samePort = await runCli(["up", "--data", tempFolder(), "--port", port, "--control-port", "0"]);
    expect(samePort).toMatchObject({ code: 1, stderr: expect.stringMatching(`Port ${port} .*--port.* is in use`) });
    expect(
      (await product.cli(["executions", "list", "--data", product.data], { env: { LOGICRAIL_URL: "" } })).code,
    ).toBe(0);
  });

  test("starts every child again on the same ports, and counts it", async () => {
    const before = product.pids();
    for (const pid of Object.values(before)) process.kill(pid, "SIGKILL");
    await expect
      .poll(() => Object.values(product.pids()).filter((pid) => !Object.values(before).includes(pid)))
      .toHaveLength(4);
    await product.ready();
    expect((await wait(1)).body.data).toEqual({ ms: 1 });
    expect((await call(`${product.controlUrl}/metrics`)).text).toContain(
      'logicrail_child_restarts_total{child="valkey"} 1',
    );
  });

  test("answers what is in flight at SIGTERM, leaves nothing behind, and keeps its token", async () => {
    const inFlight = wait(1500);
    await expect.poll(openCount).toBe(1);
    const processes = processTree(product.supervisor.pid);
    expect(await product.stop()).toBe(0);
    const reply = await inFlight;
    expect(reply.body.data).toEqual({ ms: 1500 });
    expect(existsSync(join(product.data, "local.json"))).toBe(false);
    await expect.poll(() => survivorsOf(processes)).toEqual([]);

    await product.start();
    expect((await product.api(`/executions/${reply.body._metadata.executionId}`)).body.status).toBe("success");
  });

  test("takes every process with it when it is killed, also one that is frozen or in an endless loop", async () => {
    wait(-1).catch(() => {});
    await expect.poll(async () => (await openCount()) === 1 && product.sandboxPids().length > 0).toBe(true);
    const processes = processTree(product.supervisor.pid);
    process.kill(product.pids().valkey, "SIGSTOP");
    await product.stop("SIGKILL");
    await expect.poll(() => survivorsOf(processes)).toEqual([]);
  });
});

describe("a start that cannot work names the cause", () => {
  test("a data folder of a newer format, which stays as it was", async () => {
    const data = tempFolder({ "unit.json": '{"format":2}' });
    expect((await runCli(["up", "--data", data, ...FREE_PORTS])).stderr).toMatch(/newer Logicrail, in format 2/);
    expect(readdirSync(data)).toEqual(["unit.json"]);
  });

  test("a damaged append-only file, which stays as it was", async () => {
    const data = tempFolder({ "valkey/appendonlydir/appendonly.aof.manifest": "rubbish\n" });
    const result = await runCli(["up", "--data", data, ...FREE_PORTS]);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/Valkey, in .*manifest/s) });
    expect(readFileSync(join(data, "valkey/appendonlydir/appendonly.aof.manifest"), "utf8")).toBe("rubbish\n");
  });

  test("a project that does not build", async () => {
    const folder = projectFolder({ ...waiter, "wait.js": "export function main( {" });
    const result = await runCli(["up", folder, "--data", tempFolder(), ...FREE_PORTS]);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("wait.js:1") });
  });

  test.each([
    [["up", "--port", "80a"], {}, /LOGICRAIL_PORT/],
    [["up", "no-such-folder"], {}, /no folder no-such-folder/],
    [["up"], { LOGICRAIL_REDIS_URL: "redis://127.0.0.1:1" }, /runs its own stores/],
    [["serve", "worker"], {}, /Set LOGICRAIL_REDIS_URL/],
  ])("%j with %j", async (args, env, message) => {
    const { code, stderr } = await runCli(args, { env: { LOGICRAIL_DATA: tempFolder(), ...env } });
    expect(stderr).toMatch(message);
    expect(code).not.toBe(0);
  });

  test("a Redis that evicts", async () => {
    const { url } = await startValkey({ "maxmemory-policy": "allkeys-lru" });
    const env = { LOGICRAIL_REDIS_URL: url, LOGICRAIL_HISTORY_URL: "http://127.0.0.1:1" };
    const result = await runCli(["serve", "gateway", ...FREE_PORTS], { env });
    expect(result).toMatchObject({ code: 1, stdout: expect.stringMatching(/allkeys-lru.*Set it to noeviction/) });
  });
});
