import { setTimeout as sleep } from "node:timers/promises";
import { projectOf } from "../../tests/support/triggers.ts";
import { figure, median, printTable, printTarget } from "../harness/figures.ts";
import { usageDuring } from "../harness/usage.ts";
import { awaitStored, cpuOf, GREET, type Stage, undeploy } from "./stage.ts";

const COUNT = 1_000;
const PERIOD_MS = 5_000;

/** Times each execution's end, which is a little later than its start. The first tick meets a cold worker. */
export async function benchSchedules({ product, quick }: Stage): Promise<void> {
  function deployFrom(time: number): Promise<unknown> {
    const start = new Date(time).toISOString();
    const schedule = {
      type: "schedule",
      cron: "*/5 * * * * *",
      timezone: "Europe/London",
      payload: { name: "n" },
      start,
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
  for (let tick = first; rows.length < (quick ? 2 : 3); tick += PERIOD_MS) {
    await sleep(Math.max(tick - 500 - Date.now(), 0));
    const { usage } = await usageDuring(product.supervisor.pid, () => sleep(3_500));
    const filter = `project=schedules&from=${new Date(tick).toISOString()}&to=${new Date(tick + PERIOD_MS - 1).toISOString()}`;
    await awaitStored(product, filter, COUNT);
    const items: Record<string, string>[] = (await product.api(`/executions?${filter}&limit=${COUNT}`)).body.items;
    const delays = (field: string): number[] => items.map((each) => Date.parse(String(each[field])) - tick);
    rows.push({ tick: rows.length + 1, accepted: delays("createdAt"), ended: delays("completedAt"), usage });
  }
  await undeploy(product, "schedules");

  printTable("1,000 schedules due in the same second, in ms after it began", rows, {
    tick: ({ tick }) => tick,
    "last accepted": ({ accepted }) => Math.max(...accepted),
    "median ended": ({ ended }) => figure(median(ended)),
    "last ended": ({ ended }) => Math.max(...ended),
    "CPU µs a schedule": ({ usage }) => cpuOf(usage, COUNT),
  });
  const latest = Math.max(...rows.flatMap(({ ended }) => ended));
  printTarget(latest < 1000, `the last of 1,000 schedules had ended after ${latest} ms (target: started within 1,000)`);
}
