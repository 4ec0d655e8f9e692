import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { findProgram } from "../toolchain/find-program.js";

const read = (file) => readFileSync(new URL(file, import.meta.url), "utf8");

let promtool;
beforeAll(async () => {
  promtool = await findProgram("promtool");
});

test.each(["check config prometheus.yml", "test rules alerts.test.yml"])("promtool %s", (command) => {
  const { status, stdout, stderr } = spawnSync(promtool, command.split(" "), { cwd: import.meta.dirname });
  expect(status, `${stdout}${stderr}`).toBe(0);
});

test("every alert says what to do, and has a test and a line in the manual", () => {
  for (const { alert, annotations } of parse(read("alerts.yml")).groups[0].rules) {
    expect(annotations.action, alert).toMatch(/\w+ \w+/);
    expect(read("alerts.test.yml")).toContain(`alertname="${alert}"`);
    expect(read("../../docs/monitoring.md")).toContain(`\`${alert}\``);
  }
});
