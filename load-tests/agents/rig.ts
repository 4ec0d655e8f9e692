import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Child, startChild } from "../../tests/support/child.ts";
import { call } from "../../tests/support/http.ts";
import { freePort } from "../../tests/support/ports.ts";
import { type Product, startProduct } from "../../tests/support/product.ts";
import { startPostgres } from "../../tests/support/servers/postgres.ts";

export const CONNECTIONS = 64;
export const ROWS = 100_000;

export interface Rig {
  product: Product;
  plain: Child;
  urls: { product: string; plain: string };
  /** Deploys the jobs with these further agents. */
  deploy(agents?: Record<string, object>): Promise<unknown>;
}

/** Runs one job, checks its `sum`, and gives the time that it took in milliseconds. */
export async function timeJob(url: string, json: object, sum: number): Promise<number> {
  const start = performance.now();
  const { status, body, text } = await call(url, { json });
  // A burst that the worker has not taken up yet is refused, and callers are to try again.
  if (status === 503 && body?.limit) return sleep(1000).then(() => timeJob(url, json, sum));
  assert.equal(body?.data?.sum, sum, text);
  return performance.now() - start;
}

/** The product and plain Node, each with the same jobs at `/job`, and the servers that both call. */
export async function startRig(filesRoot: string): Promise<Rig> {
  const program = (name: string, port: number, ...args: string[]): Promise<Child> =>
    startChild(process.execPath, [join(import.meta.dirname, "programs", name), String(port), ...args], { ready: port });
  const [apiPort, plainPort] = [await freePort(), await freePort()];
  const apiUrl = `http://127.0.0.1:${apiPort}`;
  const [product, postgres] = await Promise.all([
    startProduct({ env: { LOGICRAIL_FILES_ROOT: filesRoot } }),
    startPostgres(),
    program("upstream.ts", apiPort),
  ]);
  await postgres.query(`
    create table customers as select id, 'Customer ' || id as name, 'c' || id || '@example.com' as email,
      (id / 7.0)::numeric(12, 2) as balance, now() - id * interval '1 minute' as created
    from generate_series(1, ${ROWS}) id;
    alter table customers add primary key (id)`);
  // With a secret, as most agents have, every reply is searched for it.
  await product.api("/projects/bench/secrets/TOKEN", { method: "PUT", json: { value: "token-0123456789abcdef" } });

  function deploy(more: Record<string, object> = {}): Promise<unknown> {
    const agents = {
      api: { type: "http", url: apiUrl, headers: { authorization: `Bearer \${secret.TOKEN}` } },
      db: { type: "database", url: postgres.url, maxConnections: CONNECTIONS },
      ...more,
    };
    return product.deploy({
      "logicrail.yaml": {
        project: "bench",
        agents,
        processes: { job: { logic: [{ file: "jobs.js", agents: Object.keys(agents) }], memory: "128MB" } },
        triggers: { job: { type: "http", path: "/job", auth: "public", wait: "180s", processes: ["job"] } },
      },
      "jobs.js": readFileSync(join(import.meta.dirname, "project/jobs.js")),
    });
  }
  await deploy();
  const plain = await program("plain.ts", plainPort, apiUrl, postgres.url, String(CONNECTIONS));
  const urls = { product: `${product.gatewayUrl}/job`, plain: `http://127.0.0.1:${plainPort}/job` };
  return { product, plain, urls, deploy };
}
