import { beforeAll, describe, expect, test, vi } from "vitest";
import { projectFolder } from "../support/client.ts";
import { createUnit } from "../support/services.ts";
import { projectOf, resultOf, watchProject } from "../support/triggers.ts";
import { until } from "../support/until.ts";
import { startValkey } from "../support/valkey.ts";

vi.setConfig({ maxConcurrency: 20 });

const ECHO = "export const main = (args) => args;";

let unit;
let replicas;
beforeAll(async () => {
  unit = await createUnit({ redisUrl: (await startValkey()).url });
  await unit.serve(["control", "history", "worker"]);
  replicas = await Promise.all([1, 2, 3].map(() => unit.serve(["triggers"])));
});

function filesOf(project, schedules, logic = ECHO) {
  const triggers = Object.entries(schedules).map(([name, own]) => [name, { type: "schedule", ...own }]);
  return projectOf(project, { triggers: Object.fromEntries(triggers), logic });
}

async function deploy(project, schedules, logic) {
  await unit.deploy(filesOf(project, schedules, logic));
  return watchProject(unit, project);
}

const tickOf = ({ payload }) => Date.parse(payload.fields.scheduledAt);
const ticksOf = (executions) => executions.map(tickOf).sort((a, b) => a - b);
const secondsFrom = (first, count) => Array.from({ length: count }, (_, index) => first + index * 1000);
const EACH_SECOND = { every: "1s", overlap: "allow", missed: "all" };

describe.concurrent("with three replicas", () => {
  test("T3: ten ticks are ten executions, none early, though a replica is killed", async () => {
    const ten = await deploy("ten", {
      tick: { ...EACH_SECOND, every: undefined, cron: "* * * * * *", payload: { a: [1] } },
    });
    await until(() => ten.total());
    await replicas[0].stop("SIGKILL");
    const executions = (await ten.ended(10)).slice(0, 10);
    expect(ticksOf(executions)).toEqual(secondsFrom(ticksOf(executions)[0], 10));
    expect(executions.filter((each) => Date.parse(each.createdAt) < tickOf(each))).toEqual([]);
    expect([resultOf(executions[0]), executions[0].trigger.type]).toEqual([{ a: [1] }, "ScheduledJob"]);
  });

  test("only ticks from `start` to `end` fire", async () => {
    const start = Math.ceil(Date.now() / 1000) * 1000 + 7000;
    const bounds = { start: new Date(start).toISOString(), end: new Date(start + 1000).toISOString() };
    const bounded = await deploy("bounded", { tick: { ...EACH_SECOND, ...bounds }, clock: EACH_SECOND });
    await until(async () => Date.parse((await bounded.status("clock")).lastFiring?.at) > start + 2000);
    // A deploy that comes late leaves the ticks before it out.
    const [first] = ticksOf(await bounded.ended(1, "trigger=clock"));
    expect(ticksOf(await bounded.ended(0, "trigger=tick"))).toEqual(
      secondsFrom(start, 2).filter((tick) => tick >= first),
    );
    expect((await bounded.status("tick")).next).toEqual([]);
  });

  test("T4: a tick that finds the last one running is skipped and recorded", async ({ expect }) => {
    const logic = "export const main = () => new Promise((resolve) => setTimeout(resolve, 170_000));";
    const slow = await deploy("slow", { tick: { every: "1s" } }, logic);
    await expect.poll(async () => (await slow.status("tick")).skipped).toBeGreaterThanOrEqual(2);
    expect(await slow.total()).toBe(1);
    expect((await unit.cli(["triggers", "show", "slow/tick"])).stdout).toMatch(/Skipped +\S+Z \(overlap\)/);
    await unit.api("/executions/cancel?project=slow", { method: "POST" });
    await expect.poll(slow.total).toBe(2);
    await slow.act("tick", "pause");
    await unit.api("/executions/cancel?project=slow", { method: "POST" });
  });

  test("ticks that pass during a pause are not made up for, and a deploy does not end the pause", async () => {
    const schedules = { tick: EACH_SECOND, clock: EACH_SECOND };
    const paused = await deploy("paused", schedules);
    await paused.ended(1, "trigger=tick");
    expect((await unit.cli(["triggers", "pause", "paused/tick"])).stdout).toMatch(/^Paused paused\/tick/);
    const from = Date.now();
    await deploy("paused", schedules, `${ECHO} // again`);
    await until(async () => Date.parse((await paused.status("clock")).lastFiring?.at) > from + 2000);
    const to = Date.now();
    await paused.act("tick", "resume");
    await paused.ended(1, `trigger=tick&from=${new Date(to).toISOString()}`);
    expect(ticksOf(await paused.ended(2, "trigger=tick")).filter((tick) => tick > from && tick < to)).toEqual([]);
  });

  test("T1, T5: a deploy prints the next three times, and refuses a day that never comes", async () => {
    const cli = (schedule) => unit.cli(["deploy", projectFolder(filesOf("printed", { tick: schedule }))]);
    expect((await cli({ cron: "30 2 * * *", timezone: "America/New_York", start: "2083-03-13" })).stdout).toContain(
      'Schedule "tick" is next due at 2083-03-13T07:30:00Z, 2083-03-14T07:30:00Z, 2083-03-15T06:30:00Z',
    );
    expect(await cli({ cron: "0 0 30 2 *" })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/logicrail\.yaml:\d+.*is never due/),
    });
  });
});

test("T4: after all replicas were down, missed ticks follow their policy, and only today's schedules fire", async () => {
  for (const project of ["ten", "bounded", "paused"]) await unit.api(`/projects/${project}`, { method: "DELETE" });
  const policies = Object.fromEntries(["all", "latest", "none"].map((missed) => [missed, { ...EACH_SECOND, missed }]));
  const down = await deploy("down", { ...policies, changed: EACH_SECOND, removed: EACH_SECOND });
  for (const name of ["all", "latest", "none", "removed"]) await down.ended(1, `trigger=${name}`);
  await deploy("down", { ...policies, changed: { cron: "0 0 29 2 *" } });
  const changedAt = Date.now();

  await Promise.all(replicas.map((replica) => replica.stop()));
  const stoppedAt = Date.now();
  await down.becomes("all", "down");
  await until(() => Date.now() > stoppedAt + 3000);
  const startedAt = Date.now();
  await replicas[0].start();
  const back = Math.ceil(Date.now() / 1000) * 1000;

  const ticks = {};
  for (const name of ["all", "latest", "none"]) {
    ticks[name] = await until(async () => {
      const all = ticksOf(await down.ended(1, `trigger=${name}`));
      return all.at(-1) > back && (await down.total(`trigger=${name}&status=success`)) === all.length && all;
    });
  }
  const whileDown = (name) => ticks[name].filter((tick) => tick > stoppedAt && tick <= startedAt - 1000);
  expect(ticks.all).toEqual(secondsFrom(ticks.all[0], ticks.all.length));
  expect([whileDown("latest"), whileDown("none")]).toEqual([[], []]);
  const [skip] = (await down.status("latest")).skips;
  expect(skip.reason).toBe("missed");
  expect(ticks.latest).toContain(Date.parse(skip.until) + 1000);
  for (const name of ["changed", "removed"]) {
    expect(ticksOf(await down.ended(0, `trigger=${name}`)).filter((tick) => tick > changedAt)).toEqual([]);
  }
});
