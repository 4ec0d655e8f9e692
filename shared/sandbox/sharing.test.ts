import { Registry } from "prom-client";
import { afterAll, expect, test } from "vitest";
import { openTestSandbox } from "../../tests/support/sandbox.ts";

const metrics = new Registry();
const sandbox = openTestSandbox({ metrics });
afterAll(() => sandbox.close());
const isolates = async () => (await metrics.getSingleMetric("logicrail_isolates").get()).values[0].value;

test("many data processes take turns in a few isolates, and each keeps its own code, variables and stack", async () => {
  const model = await sandbox.define(["let runs = 0; const main = ({ N }) => ({ N, runs: ++runs });"]);
  const processes = Array.from({ length: 60 }, (_, n) => ({
    ...model,
    id: `process-${n}`,
    logic: [{ ...model.logic[0], variables: { N: String(n) } }],
  }));
  const thrower = await sandbox.define(["\n\nfunction main() { throw new Error('no'); }"]);
  const looper = await sandbox.define(["function main() { for (;;); }"], { timeoutMs: 100 });

  for (const round of [1, 2, 3]) {
    for (const [n, process] of processes.entries()) {
      expect((await sandbox.run(process)).data, `round ${round}`).toEqual({ N: String(n), runs: 1 });
    }
    expect((await sandbox.run(thrower)).attempt.error.stack).toContain("0.ts:3:");
    expect((await sandbox.run(looper)).status).toBe("timeout");
  }
  await expect.poll(isolates).toBeGreaterThan(1);
  expect(await isolates()).toBeLessThan(12);

  const together = await Promise.all(processes.map((process) => sandbox.run(process)));
  expect(together.map(({ data }) => Number(data.N))).toEqual(processes.map((_, n) => n));
});

test("two projects never share an isolate", async () => {
  const before = await isolates();
  const model = await sandbox.define(["const main = () => 1;"]);
  for (let n = 0; n < 10; n++) await sandbox.run({ ...model, id: `other-${n}` }, { project: `project ${n}` });
  await expect.poll(isolates).toBeGreaterThanOrEqual(before + 10);
});
