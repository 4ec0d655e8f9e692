import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { findingsOf, loadSources, startWorkload } from "../load-tests/chaos/workload.ts";
import { ROOT } from "./support/cli.ts";
import { startStack } from "./support/compose.ts";
import { resultOf, watchProject } from "./support/triggers.ts";
import { until } from "./support/until.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

const ORDER = `
import { EventAgent, HttpAgent, KafkaAgent, ProcessAgent } from "logicrail/sdk";
export async function main({ id, fails }) {
  console.log("order", id);
  const self = await HttpAgent.acquire("self");
  if (fails) await self.fetch("../outside");
  await EventAgent.emit([{ labelName: "Ordered", sourceDID: "shop", targetDID: id }]);
  await (await KafkaAgent.acquire("bus")).send("orders", [{ key: id, value: { id } }]);
  await ProcessAgent.invoke("echo", { id }, { delay: "2s" });
  return (await self.fetch("echo", { method: "POST", body: JSON.stringify({ id }), headers: { "content-type": "application/json" } })).json();
}`;

let stack;
let isLoaded = true;
let load;

beforeAll(async () => {
  stack = await startStack();
  const { client, inside } = stack;
  const route = (path, process, more) => ({
    type: "http",
    method: "POST",
    path,
    auth: "public",
    processes: [process],
    ...more,
  });
  await client.deploy({
    "logicrail.yaml": {
      project: "shop",
      agents: {
        bus: { type: "kafka", brokers: [inside.broker] },
        self: { type: "http", url: `${inside.gatewayUrl}/shop/` },
      },
      processes: {
        order: { logic: [{ file: "order.js", agents: ["bus", "self"] }], retry: { attempts: 2, backoff: "10ms" } },
        echo: { logic: ["echo.js"] },
      },
      triggers: {
        order: route("/shop/order", "order"),
        echo: route("/shop/echo", "echo", { encapsulation: false }),
        rare: route("/shop/rare", "echo", { rateLimit: "1/h" }),
        tick: { type: "schedule", every: "1s", processes: ["echo"] },
        orders: { type: "kafka", agent: "bus", topic: "orders", processes: ["echo"] },
      },
    },
    "order.js": ORDER,
    "echo.js": "export const main = ({ id }) => ({ id });",
  });
  // Something of all that a panel shows: successes, failures, retries, refusals and a backlog.
  load = (async () => {
    for (let count = 0; isLoaded; count++, await sleep(200)) {
      await client.gateway("/shop/order", { json: { id: `load-${count}`, fails: count % 2 === 1 } });
      await client.gateway("/shop/rare", { json: {} });
    }
  })();
});

test("the services of docker-compose.yml take a request through agents, Kafka and a schedule into history and lineage", async () => {
  const { client } = stack;
  expect((await client.gateway("/shop/order", { json: { id: "first" } })).body.data).toEqual({ id: "first" });
  const shop = watchProject(client, "shop");
  expect((await shop.ended(1, "trigger=orders&key=first")).map(resultOf)).toEqual([{ id: "first" }]);
  await until(() => shop.total("trigger=tick&status=success"));
  expect((await client.api("/lineage?node=first&direction=upstream")).body.edges).toMatchObject([
    { source: "shop", target: "first", label: "Ordered", count: 1 },
  ]);
});

const dashboards = globSync("infra/grafana/dashboards/*.json", { cwd: ROOT }).map((path) => JSON.parse(read(path)));
const VARIABLES = { project: "shop", process: "order", __rate_interval: "1m" };
const fill = (query) =>
  query
    .replace(/\$\{(\w+):sqlstring\}/g, (_, name) => `'${VARIABLES[name]}'`)
    .replace(/\$(\w+)/g, (whole, name) => VARIABLES[name] ?? whole);
const encode = (query) => encodeURIComponent(fill(query));

async function hasData({ expr, rawSql }) {
  if (rawSql) return (await stack.countRows(fill(rawSql))) > 0;
  // A fallback must not pass for data.
  const { result } = await stack.prometheus(`query?query=${encode(expr.replaceAll(" or vector(0)", ""))}`);
  return result.some(({ value: [, value] }) => Number.isFinite(Number(value)));
}

describe.each(dashboards)("the dashboard $title", ({ panels, templating }) => {
  test.each(panels)("has data for $title", async ({ targets, datasource }) => {
    expect(targets).not.toEqual([]);
    for (const target of targets) {
      expect(datasource.uid).toBe(target.rawSql ? "clickhouse" : "prometheus");
      await expect.poll(() => hasData(target), { timeout: 55_000, interval: 250 }).toBe(true);
      if (target.expr) await stack.prometheus(`query?query=${encode(target.expr)}`);
    }
  });

  for (const { name, query } of templating.list) {
    test(`offers each ${name}`, async () => {
      const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(query);
      await expect
        .poll(() => stack.prometheus(`label/${label}/values?match[]=${encode(series)}`))
        .toContain(VARIABLES[name]);
    });
  }
});

test("panels read only the views that Grafana's user may read, and the manual names them", () => {
  const queries = dashboards.flatMap(({ panels }) =>
    panels.flatMap(({ targets }) => targets.map(({ rawSql = "" }) => rawSql)),
  );
  const views = new Set(Array.from(queries.join(" ").matchAll(/(?:FROM|JOIN) (\w+)/g), ([, view]) => view));
  expect(views.size).toBeGreaterThan(0);
  for (const view of views) {
    expect(read("infra/compose/clickhouse-reader.xml")).toContain(`GRANT SELECT ON logicrail.${view}<`);
    expect(read("docs/monitoring.md")).toContain(`| \`${view}\` |`);
  }
});

test("every service is scraped, the manual lists each metric, and alerts use only metrics that exist", async () => {
  const { result } = await stack.prometheus(`query?query=${encode('min by (service) (up{job="logicrail"})')}`);
  expect(result.map(({ metric }) => metric.service).sort()).toEqual([
    "control",
    "gateway",
    "history",
    "triggers",
    "worker",
  ]);
  const shorten = (name) => name.replace(/^logicrail_/, "");
  const exposed = Object.keys(await stack.prometheus("metadata")).map(shorten);
  expect(exposed.filter((name) => !read("docs/monitoring.md").includes(`\`${name}\``))).toEqual([]);
  const used = read("infra/prometheus/alerts.yml")
    .match(/logicrail_\w+/g)
    .map(shorten);
  expect(used.filter((name) => !exposed.includes(name))).toEqual([]);
});

test("the services lose and double none of a ledger's work", async () => {
  isLoaded = false;
  await load;
  const { client } = stack;
  const sources = (await loadSources(["http"])).filter(([name]) => ["async", "keyed", "parent"].includes(name));
  const workload = await startWorkload({ client, gatewayUrls: [client.gatewayUrl] }, sources, () => sleep(20));
  await until(() => workload.accepted() > 300);
  expect(findingsOf(await workload.finish(3))).toEqual([]);
});
