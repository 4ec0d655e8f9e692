import { beforeAll, describe, expect, test, vi } from "vitest";
import { projectFolder } from "../support/client.ts";
import { createUnit } from "../support/services.ts";
import { projectOf, resultOf, watchProject } from "../support/triggers.ts";
import { until } from "../support/until.ts";
import { startValkey } from "../support/valkey.ts";

vi.setConfig({ maxConcurrency: 20, testTimeout: 180_000 });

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
  const watched = watchProject(unit, project);
  return {
    ...watched,
    /** Waits until the schedule has fired a tick of that time or later, and gives it. */
    reaches: (name, time) =>
      until(async () => {
        const { lastFiring } = await watched.status(name);
        const tick = lastFiring && tickOf((await unit.api(`/executions/${lastFiring.executionId}`)).body);
        return tick >= time && tick > 0 && tick;
      }),
    /** Undeploys the project and lets its executions end, so that they can be read while nothing changes. */
    async stop() {
      await unit.api(`/projects/${project}`, { method: "DELETE" });
      await until(async () => (await unit.api(`/load?project=${project}`)).body.backlogs.length === 0);
    },
    ticks: async (name) => ticksOf(await watched.ended(0, `trigger=${name}`)),
  };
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
    const early = await ten.reaches("tick", 0);
    await replicas[0].stop("SIGKILL");
    await ten.reaches("tick", early + 9000);
    await ten.stop();
    const executions = await ten.ended(10);
    expect(ticksOf(executions)).toEqual(secondsFrom(ticksOf(executions)[0], executions.length));
    expect(executions.filter((each) => Date.parse(each.createdAt) < tickOf(each))).toEqual([]);
    expect([resultOf(executions[0]), executions[0].trigger.type]).toEqual([{ a: [1] }, "ScheduledJob"]);
  });

  test("only ticks from `start` to `end` fire", async () => {
    const start = Math.ceil(Date.now() / 1000) * 1000 + 7000;
    const bounds = { start: new Date(start).toISOString(), end: new Date(start + 1000).toISOString() };
    const bounded = await deploy("bounded", { tick: { ...EACH_SECOND, ...bounds }, clock: EACH_SECOND });
    await bounded.reaches("clock", start + 3000);
    expect((await bounded.status("tick")).next).toEqual([]);
    await bounded.stop();
    // A deploy that comes late leaves the ticks before it out.
    const [first] = await bounded.ticks("clock");
    expect(await bounded.ticks("tick")).toEqual(secondsFrom(start, 2).filter((tick) => tick >= first));
  });

  test("T4: a tick that finds the last one running is skipped and recorded", async ({ expect }) => {
    const logic = "export const main = () => new Promise((resolve) => setTimeout(resolve, 170_000));";
    const slow = await deploy("slow", { tick: { every: "1s" } }, logic);
    await expect.poll(async () => (await slow.status("tick")).skipped).toBeGreaterThanOrEqual(2);
    expect(await slow.total()).toBe(1);
    expect((await unit.cli(["triggers", "show", "slow/tick"])).stdout).toMatch(/Skipped +\S+Z \(overlap\)/);
    await unit.api("/executions/cancel?project=slow", { method: "POST" });
    await expect.poll(slow.total).toBe(2);
    await unit.api("/projects/slow", { method: "DELETE" });
  });

  test("ticks that pass during a pause are not made up for, and a deploy does not end the pause", async () => {
    const schedules = { tick: EACH_SECOND, clock: EACH_SECOND };
    const paused = await deploy("paused", schedules);
    await paused.reaches("tick", 0);
    expect((await unit.cli(["triggers", "pause", "paused/tick"])).stdout).toMatch(/^Paused paused\/tick/);
    const from = Date.now();
    await deploy("paused", schedules, `${ECHO} // again`);
    await paused.reaches("clock", from + 2000);
    const to = Date.now();
    await paused.act("tick", "resume");
    await paused.reaches("tick", to);
    await paused.stop();
    expect((await paused.ticks("tick")).filter((tick) => tick > from && tick < to)).toEqual([]);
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
  const policies = Object.fromEntries(["all", "latest", "none"].map((missed) => [missed, { ...EACH_SECOND, missed }]));
  const down = await deploy("down", { ...policies, changed: EACH_SECOND, removed: EACH_SECOND });
  for (const name of ["all", "latest", "none", "removed"]) await down.reaches(name, 0);
  await deploy("down", { ...policies, changed: { cron: "0 0 29 2 *" } });
  const changedAt = Date.now();

  await Promise.all(replicas.map((replica) => replica.stop()));
  const stoppedAt = Date.now();
  await down.becomes("all", "down");
  await until(() => Date.now() > stoppedAt + 3000);
  const startedAt = Date.now();
  await replicas[0].start();
  const back = Date.now();
  for (const name of Object.keys(policies)) await down.reaches(name, back);
  const [skip] = (await down.status("latest")).skips;
  await down.stop();

  const ticks = { all: await down.ticks("all"), latest: await down.ticks("latest"), none: await down.ticks("none") };
  const whileDown = (name) => ticks[name].filter((tick) => tick > stoppedAt && tick <= startedAt - 1000);
  expect(ticks.all).toEqual(secondsFrom(ticks.all[0], ticks.all.length));
  expect([whileDown("latest"), whileDown("none")]).toEqual([[], []]);
  expect(skip.reason).toBe("missed");
  expect(ticks.latest).toContain(Date.parse(skip.until) + 1000);
  for (const name of ["changed", "removed"]) {
    expect((await down.ticks(name)).filter((tick) => tick > changedAt)).toEqual([]);
  }
});
