// Runs docker-compose.yml with no Docker engine: each service as a process, with the command and environment that Compose
// gives it. Only addresses are changed. ClickHouse is chdb behind an HTTP front, and Kafka is librdkafka's mock broker.
// With TEST_RUNNING_COMPOSE set, it instead gives the containers that `docker compose up` has started.

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { parse, stringify } from "yaml";
import { SERVICE_NAMES } from "../../cli/supervisor/services.ts";
import { findProgram } from "../../infra/toolchain/find-program.js";
import { startChild } from "./child.ts";
import { ROOT, WITHOUT_SETTINGS } from "./cli.ts";
import { startClickHouse } from "./clickhouse.ts";
import { type Client, createClient } from "./client.ts";
import { tempFolder } from "./folder.ts";
import { call } from "./http.ts";
import { freePort } from "./ports.ts";
import { startKafka } from "./servers/kafka.ts";

export interface ComposeService {
  command: string[];
  environment: Record<string, string>;
  healthcheck: { test: string[] };
}

export interface Stack {
  client: Client;
  /** As the services reach them. */
  inside: { gatewayUrl: string; broker: string };
  /** Asks Prometheus's HTTP API for a path such as `query?query=up`, and gives its `data`. */
  prometheus(path: string): Promise<unknown>;
  /** Runs a panel's SQL, whose variables are filled in, and gives the number of rows. */
  countRows(sql: string): Promise<number>;
}

const read = (path: string): string => readFileSync(join(ROOT, path), "utf8");

/** Runs write-env.sh in a folder of its own, and gives the file that it wrote. */
export function writeEnv(): string {
  const script = "infra/compose/write-env.sh";
  const folder = tempFolder();
  cpSync(join(ROOT, script), join(folder, script));
  execFileSync(join(folder, script));
  return join(folder, ".env");
}

/** The services as `docker compose config` resolves them. */
export async function readCompose(envFile: string): Promise<Record<string, ComposeService>> {
  const program = await findProgram("docker-compose");
  const args = ["--env-file", envFile, "config", "--format", "json"];
  return JSON.parse(execFileSync(program, args, { cwd: ROOT, env: {}, encoding: "utf8", stdio: "pipe" })).services;
}

/** What the Dockerfile leaves in /app, but for Studio's build: no development package, and no chdb. */
function layOutImage(): string {
  const app = tempFolder();
  const kept = Array.from(read(".dockerignore").matchAll(/^!(.*)$/gm), ([, path]) => path as string);
  for (const path of kept.filter((each) => each !== "package-lock.json"))
    cpSync(join(ROOT, path), join(app, path), {
      recursive: true,
      filter: (file) => !/(node_modules|dist)$/.test(file),
    });
  const { dependencies, optionalDependencies } = JSON.parse(read("package.json"));
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies }).filter((each) => each !== "chdb")) {
    mkdirSync(dirname(join(app, "node_modules", name)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), join(app, "node_modules", name));
  }
  return app;
}

async function askPrometheus(url: string, headers?: Record<string, string>): Promise<unknown> {
  const { status, body, text } = await call(url, { headers });
  if (status !== 200) throw new Error(`${decodeURIComponent(url)} gave ${text}`);
  return body.data;
}

/** Grafana's macros for ClickHouse. */
const expandMacros = (sql: string): string =>
  sql
    .replace(/\$__timeFilter\((\w+)\)/g, "$1 >= now() - INTERVAL 1 HOUR AND $1 <= now()")
    .replace(/\$__timeInterval\((\w+)\)/g, "toStartOfInterval(toDateTime($1), INTERVAL 20 second)");

async function startProcesses(): Promise<Stack> {
  const services = await readCompose(writeEnv());
  const [clickhouse, kafka] = await Promise.all([startClickHouse(), startKafka()]);
  const ports: Record<string, number> = { clickhouse: clickhouse.port };
  for (const name of [...Object.keys(services), "routes"]) ports[name] ??= await freePort();
  const addressOf = (name: string): string => `127.0.0.1:${ports[name]}`;
  const hostName = new RegExp(`(?<=^|[/@,])(${Object.keys(services).join("|")})(:\\d+|(?=,|$))`, "g");

  const valkeyArgs = [...(services.valkey?.command.slice(1) ?? []), "--bind", "127.0.0.1", "--port", `${ports.valkey}`];
  await startChild(await findProgram("valkey-server"), valkeyArgs, { cwd: tempFolder(), ready: ports.valkey });

  const app = layOutImage();
  const starting = SERVICE_NAMES.map(async (name) => {
    const { command, environment, healthcheck } = services[name] as ComposeService;
    const moved = Object.entries(environment).map(([key, value]) => [
      key,
      value.replace(hostName, (_, host) => addressOf(host)),
    ]);
    const listening = {
      LOGICRAIL_HOST: "127.0.0.1",
      LOGICRAIL_PORT: ports.routes,
      LOGICRAIL_CONTROL_PORT: ports[name],
    };
    const env = { ...WITHOUT_SETTINGS, NODE_ENV: "production", ...Object.fromEntries(moved), ...listening };
    const child = await startChild(process.execPath, [join(app, "bin", "logicrail"), ...command], {
      env,
      ready: ports[name],
    });
    const check = healthcheck.test.slice(2).map((word) => word.replace("127.0.0.1:7401", addressOf(name)));
    await child.until(async () => (await (await startChild(process.execPath, check)).exited) === 0);
  });

  const config = parse(read("infra/prometheus/prometheus.yml"));
  const [
    {
      dns_sd_configs: [{ names }],
      ...job
    },
  ] = config.scrape_configs;
  const static_configs = names.map((name: string) => ({
    targets: [addressOf(name)],
    labels: { __meta_dns_name: name },
  }));
  const often = { scrape_interval: "1s", scrape_timeout: "1s" };
  const cwd = tempFolder({
    "prometheus.yml": stringify({ ...config, scrape_configs: [{ ...job, ...often, static_configs }] }),
    "alerts.yml": read("infra/prometheus/alerts.yml"),
  });
  const flags = [
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=data",
    `--web.listen-address=${addressOf("prometheus")}`,
  ];
  await Promise.all([
    ...starting,
    startChild(await findProgram("prometheus"), flags, { cwd, ready: /Server is ready/ }),
  ]);

  const gatewayUrl = `http://${addressOf("routes")}`;
  const token = services.control?.environment.LOGICRAIL_TOKEN as string;
  return {
    client: createClient({ gatewayUrl, controlUrl: `http://${addressOf("control")}`, token }),
    inside: { gatewayUrl, broker: `127.0.0.1:${kafka.port}` },
    prometheus: (path) => askPrometheus(`http://${addressOf("prometheus")}/api/v1/${path}`),
    countRows: async (sql) => (await clickhouse.query(expandMacros(sql))).length,
  };
}

/** Queries go through Grafana, and so through its data sources and ClickHouse's read-only user. */
function reachContainers(): Stack {
  if (!existsSync(join(ROOT, ".env"))) throw new Error("Run infra/compose/write-env.sh and docker compose up first.");
  const { LOGICRAIL_TOKEN: token = "", GRAFANA_PASSWORD } = parseEnv(read(".env"));
  const headers = { authorization: `Basic ${btoa(`admin:${GRAFANA_PASSWORD}`)}` };
  const grafana = "http://127.0.0.1:3000/api";
  return {
    client: createClient({ gatewayUrl: "http://127.0.0.1:7400", controlUrl: "http://127.0.0.1:7401", token }),
    inside: { gatewayUrl: "http://gateway:7400", broker: "kafka:9092" },
    prometheus: (path) => askPrometheus(`${grafana}/datasources/proxy/uid/prometheus/api/v1/${path}`, headers),
    async countRows(rawSql) {
      const queries = [{ refId: "A", datasource: { uid: "clickhouse" }, rawSql, format: 1, intervalMs: 20_000 }];
      const { status, body, text } = await call(`${grafana}/ds/query`, {
        headers,
        json: { from: "now-1h", to: "now", queries },
      });
      if (status !== 200) throw new Error(`${rawSql} gave ${text}`);
      return body.results.A.frames[0]?.data.values[0]?.length ?? 0;
    },
  };
}

export const startStack = async (): Promise<Stack> =>
  process.env.TEST_RUNNING_COMPOSE ? reachContainers() : startProcesses();
