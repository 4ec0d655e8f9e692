import { setTimeout as sleep } from "node:timers/promises";
import { projectOf } from "../../tests/support/triggers.ts";
import { figure, median, printTable, printTarget } from "../harness/figures.ts";
import { usageDuring } from "../harness/usage.ts";
import { awaitIdle, cpuOf, GREET, type Stage, undeploy } from "./stage.ts";

const COUNT = 1_000;
const PERIOD_MS = 5_000;

/** Times each execution's end, which is a little later than its start. The first tick meets a cold worker. */
export async function benchSchedules({ product, quick }: Stage): Promise<void> {
  const ticks = quick ? 2 : 3;
  function deployFrom(time: number): Promise<unknown> {
    const [start, end] = [time, time + (ticks - 1) * PERIOD_MS].map((each) => new Date(each).toISOString());
    const schedule = {
      type: "schedule",
      cron: "*/5 * * * * *",
      timezone: "Europe/London",
      payload: { name: "n" },
      start,
      end,
    };
    const triggers = Object.fromEntries(Array.from({ length: COUNT }, (_, n) => [`tick ${n}`, schedule]));
    return product.deploy(projectOf("schedules", { triggers, logic: GREET }));
  }
  // A first deploy shows how long the second needs to be done before the first tick.
  const startedAt = Date.now();
  await deployFrom(startedAt + 86_400_000);
  const first = Math.ceil((Date.now() + 2 * (Date.now() - startedAt) + 1_000) / PERIOD_MS) * PERIOD_MS;
  console.log(`Deploying 1,000 schedules took ${Date.now() - startedAt} ms`);
  await deployFrom(first);

  const rows = [];
  for (let tick = 1; tick <= ticks; tick++) {
    const at = first + (tick - 1) * PERIOD_MS;
    await sleep(Math.max(at - 500 - Date.now(), 0));
    rows.push({ tick, at, usage: (await usageDuring(product.supervisor.pid, () => sleep(3_500))).usage });
  }
  await awaitIdle(product);
  const timed = [];
  for (const { tick, at, usage } of rows) {
    const [from, to] = [at, at + PERIOD_MS - 1].map((time) => new Date(time).toISOString());
    const path = `/executions?project=schedules&status=success&from=${from}&to=${to}&limit=${COUNT}`;
    const items: Record<string, string>[] = (await product.api(path)).body.items;
    const delays = (field: string): number[] => items.map((each) => Date.parse(String(each[field])) - at);
    timed.push({ tick, usage, accepted: delays("createdAt"), ended: delays("completedAt") });
  }
  await undeploy(product, "schedules");

  printTable("1,000 schedules due in the same second, in ms after it began", timed, {
    tick: ({ tick }) => tick,
    succeeded: ({ ended }) => ended.length,
    "last accepted": ({ accepted }) => Math.max(...accepted),
    "median ended": ({ ended }) => figure(median(ended)),
    "last ended": ({ ended }) => Math.max(...ended),
    "CPU µs a schedule": ({ usage }) => cpuOf(usage, COUNT),
  });
  for (const { tick, ended } of timed) {
    const inTime = ended.filter((ms) => ms < 1000).length;
    printTarget(
      inTime === COUNT,
      `tick ${tick}: ${inTime} of 1,000 had ended within their second (target: all started)`,
    );
  }
}
