import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { SERVICE_NAMES, STOP_MARGIN_MS } from "../cli/supervisor/services.ts";
import { settingName } from "../shared/model/setting-name.ts";
import { readSettings, settingsSchema } from "../shared/service/settings.ts";
import { ROOT } from "../tests/support/cli.ts";
import { readCompose, writeEnv } from "../tests/support/compose.ts";
import { tempFolder } from "../tests/support/folder.ts";
import { findProgram } from "./toolchain/find-program.js";

const programs = {};
beforeAll(async () => {
  for (const name of ["helm", "actionlint", "docker-compose"]) programs[name] = await findProgram(name);
});

const run = (name, ...args) => execFileSync(programs[name], args, { cwd: ROOT, encoding: "utf8", stdio: "pipe" });
const KNOWN = Object.keys(settingsSchema.shape).map(settingName);
const unknownOf = (environment) => Object.keys(environment).filter((name) => !KNOWN.includes(name));

describe("docker-compose.yml", () => {
  test("has no password until write-env.sh makes them, once and for its owner alone", async () => {
    await expect(readCompose(join(tempFolder({ empty: "" }), "empty"))).rejects.toThrow("write-env.sh");
    const [file, other] = [writeEnv(), writeEnv()];
    const secrets = [file, other].flatMap((each) => readFileSync(each, "utf8").match(/=\w{64}$/gm));
    expect(new Set(secrets).size).toBe(12);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const before = readFileSync(file, "utf8");
    expect(spawnSync(join(dirname(file), "infra/compose/write-env.sh")).status).toBe(1);
    expect(readFileSync(file, "utf8")).toBe(before);
  });

  test("pins, checks and keeps each service, publishes three ports on loopback, and lets workers scale", async () => {
    const services = await readCompose(writeEnv());
    for (const [name, { image, healthcheck, volumes = [], environment, container_name }] of Object.entries(services)) {
      expect(healthcheck.test, name).not.toEqual([]);
      expect(container_name, name).toBeUndefined();
      for (const { type, source } of volumes) if (type === "bind") statSync(source);
      if (SERVICE_NAMES.includes(name)) expect(unknownOf(environment), name).toEqual([]);
      else {
        expect(image).toMatch(/:v?\d+\.\d+\.\d+/);
        expect(
          volumes.map(({ type }) => type),
          name,
        ).toContain("volume");
      }
    }
    const published = Object.entries(services).flatMap(([name, { ports = [] }]) =>
      ports.map(({ host_ip, published }) => `${name} ${host_ip}:${published}`),
    );
    expect(published).toEqual(["control 127.0.0.1:7401", "gateway 127.0.0.1:7400", "grafana 127.0.0.1:3000"]);
  });
});

describe("the Helm chart", () => {
  const CHART = "infra/helm/logicrail";
  const REQUIRED = "--set=image.repository=logicrail,secretName=secrets";
  const render = (...more) =>
    Object.groupBy(
      parseAllDocuments(run("helm", "template", "rail", CHART, REQUIRED, ...more)).map((each) => each.toJS()),
      ({ kind }) => kind,
    );

  test("passes lint, and names a value that is missing", () => {
    expect(run("helm", "lint", "--strict", CHART, REQUIRED)).toContain("0 chart(s) failed");
    expect(() => run("helm", "template", CHART, "--set=secretName=secrets")).toThrow("image.repository");
    expect(() => render("--set=autoscaling.enabled=true")).toThrow("autoscaling.prometheusUrl");
  });

  test("gives each service valid settings, probes, resources, a locked container, a budget and time to drain", () => {
    const { Deployment, PodDisruptionBudget, Service } = render("--set=settings.LOGICRAIL_MAX_BACKLOG=2000000");
    const served = Deployment.map(({ spec: { template, selector, replicas } }) => {
      const { containers, securityContext, terminationGracePeriodSeconds } = template.spec;
      const [{ args, env, lifecycle, ...container }] = containers;
      const environment = Object.fromEntries(env.map(({ name, value = "http://from.secret" }) => [name, value]));
      const settings = readSettings(environment);
      expect(unknownOf(environment)).toEqual([]);
      expect(settings.maxBacklog).toBe(2_000_000);
      expect(Service.map(({ metadata, spec }) => `http://${metadata.name}:${spec.ports[0].port}`)).toContain(
        settings.historyUrl,
      );
      expect([settings.clickhouseUrl, settings.token].map(Boolean)).toEqual([
        args[1] === "history",
        args[1] === "control",
      ]);
      expect(1000 * (terminationGracePeriodSeconds - lifecycle.preStop.sleep.seconds)).toBeGreaterThan(
        settings.grace + 2 * STOP_MARGIN_MS,
      );
      expect(replicas).toBe(2);
      expect(securityContext.runAsNonRoot).toBe(true);
      expect(container).toMatchObject({
        livenessProbe: { httpGet: { path: "/healthz" } },
        readinessProbe: { httpGet: { path: "/readyz" } },
        resources: { requests: { cpu: expect.any(String) }, limits: { memory: expect.any(String) } },
        securityContext: { readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
      });
      expect(PodDisruptionBudget.map(({ spec }) => spec.selector)).toContainEqual(selector);
      return args.join(" ");
    });
    expect(served.sort()).toEqual(SERVICE_NAMES.map((name) => `serve ${name}`).sort());
  });

  test("leaves the number of workers to an autoscaler, whose query is valid", async () => {
    const { Deployment, ScaledObject, PodMonitor } = render(
      "--set=autoscaling.enabled=true,autoscaling.prometheusUrl=http://prometheus:9090,podMonitor.enabled=true",
    );
    const [{ spec }] = ScaledObject;
    expect(Deployment.filter((each) => !each.spec.replicas).map(({ metadata }) => metadata.name)).toEqual([
      spec.scaleTargetRef.name,
    ]);
    expect(PodMonitor).toHaveLength(1);
    // Two control services report one trigger's backlog, and a third belongs to another installation.
    const series = [
      ["default", "a", 7],
      ["default", "b", 7],
      ["other", "c", 90],
    ].map(([namespace, pod, values]) => ({
      series: `logicrail_backlog{namespace="${namespace}", pod="${pod}", trigger="orders"}`,
      values: `${values}`,
    }));
    const check = { expr: spec.triggers[0].metadata.query, eval_time: "0s", exp_samples: [{ labels: "{}", value: 7 }] };
    const cwd = tempFolder({
      "test.json": JSON.stringify({ tests: [{ input_series: series, promql_expr_test: [check] }] }),
    });
    const { status, stderr } = spawnSync(await findProgram("promtool"), ["test", "rules", "test.json"], { cwd });
    expect(status, `${stderr}`).toBe(0);
  });
});

test("the GitHub workflow passes actionlint", () => {
  expect(run("actionlint", ".github/workflows/ci.yml")).toBe("");
});
