import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { type Product, startProduct } from "../../tests/support/product.ts";
import { figure, median, megabytes, printTable, printTarget } from "../harness/figures.ts";
import { load } from "../harness/load.ts";
import { usageOf } from "../harness/usage.ts";
import { busyProject } from "./project.ts";

const BODY = JSON.stringify({ ms: 5 });
const HEADERS = { "content-type": "application/json" };
/** At the default, an async route would take many minutes to fill. */
const BACKLOG = "1000";
const TICK_MS = 5;

interface Period {
  accepted: number;
  refusalMs: number[];
  residentBytes: number;
}

/** An open loop: requests leave on time, however many are still unanswered. */
async function offer(product: Product, path: string, perSecond: number, seconds: number): Promise<Period[]> {
  const pool = new Pool(product.gatewayUrl, { connections: null });
  const periods: Period[] = [];
  const replies: Promise<void>[] = [];
  async function send(period: Period): Promise<void> {
    const sentAt = performance.now();
    const { statusCode, headers, body } = await pool.request({ method: "POST", path, headers: HEADERS, body: BODY });
    const text = await body.text();
    if (statusCode < 300) period.accepted++;
    else if (headers["retry-after"]) period.refusalMs.push(performance.now() - sentAt);
    else throw new Error(`${path} answered ${statusCode}: ${text}`);
  }
  const startedAt = performance.now();
  const elapsed = (): number => (performance.now() - startedAt) / 1000;
  for (const part of [1, 2, 3]) {
    const period: Period = { accepted: 0, refusalMs: [], residentBytes: 0 };
    for (; elapsed() < part * seconds; await sleep(TICK_MS)) {
      while (replies.length < elapsed() * perSecond) replies.push(send(period));
    }
    period.residentBytes = usageOf(product.supervisor.pid).reduce((sum, each) => sum + each.residentBytes, 0);
    periods.push(period);
  }
  await Promise.all(replies);
  await pool.close();
  return periods;
}

/** Offers each kind of route twice what it can take, for three periods. The first is for the queue to fill. */
export async function measureExcess(seconds: number): Promise<void> {
  const rows = [];
  for (const [route, env] of [["now"], ["later", { LOGICRAIL_MAX_BACKLOG: BACKLOG }]] as const) {
    const product = await startProduct({ projects: [busyProject("a")], env });
    const target = { url: `${product.gatewayUrl}/a/now`, body: BODY, expect: { status: 200, text: '"done":true' } };
    await load(target, { connections: 256, seconds: 1 });
    const { perSecond: capacity } = await load(target, { connections: 256, seconds: 3 });
    const [, early, late] = (await offer(product, `/a/${route}`, 2 * capacity, seconds)) as [Period, Period, Period];
    rows.push({ route, capacity, early, late, rate: (early.accepted + late.accepted) / (2 * seconds) });
    await product.stop("SIGKILL");
  }
  printTable("Twice the load that it can take, of tasks that compute for 5 ms", rows, {
    "": ({ route }) => (route === "now" ? "sync" : "async"),
    "capacity/s": ({ capacity }) => figure(capacity),
    "accepted/s": ({ rate }) => figure(rate),
    "refused/s": ({ early, late }) => figure((early.refusalMs.length + late.refusalMs.length) / (2 * seconds)),
    "a refusal takes": ({ late }) => figure(median(late.refusalMs), " ms"),
    [`memory at ${2 * seconds} s`]: ({ early }) => megabytes(early.residentBytes),
    [`at ${3 * seconds} s`]: ({ late }) => megabytes(late.residentBytes),
  });
  const kept = Math.min(...rows.map(({ rate, capacity }) => rate / capacity));
  const growth = Math.max(...rows.map(({ early, late }) => late.residentBytes / early.residentBytes));
  printTarget(kept >= 0.9, `it keeps ${figure(100 * kept, "%")} of its rate (at least 90%)`);
  printTarget(growth <= 1.1, `memory in the last period is ${figure(growth)}x that in the one before (at most 1.1x)`);
}
