import { setTimeout as sleep } from "node:timers/promises";
import { request } from "undici";
import { VALKEY_CONFIG } from "../../cli/supervisor/valkey.ts";
import { startClickHouse } from "../../tests/support/clickhouse.ts";
import { listProcesses } from "../../tests/support/processes.ts";
import { createUnit } from "../../tests/support/services.ts";
import { until } from "../../tests/support/until.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { callValkey } from "../../tests/support/valkey-cluster.ts";
import { load } from "../harness/load.ts";
import { totalOf } from "../harness/stored.ts";
import { usageOf } from "../harness/usage.ts";
import { GREETING, greetingAt } from "./greeting.ts";

export const PARTS = ["gateway", "worker", "sandbox", "valkey", "history", "clickhouse"] as const;
export type Part = (typeof PARTS)[number];
export const LIGHT_RATE = 1_000;

/** What one execution takes. */
export interface Cost {
  perSecond: number;
  cpuSeconds: Record<Part, number>;
  /** Bytes that each service exchanges with Valkey, and that Valkey appends to its log. */
  redisBytes: Record<"gateway" | "worker" | "history" | "log", number>;
}

export interface Costs {
  /** At a rate so low that few executions share a write. */
  light: Cost;
  /** With as many as the machine takes. */
  full: Cost;
  /** Valkey's memory for an execution that waits for a worker. */
  waitingBytes: number;
  /** ClickHouse's disk. */
  storedBytes: number;
}

const differences = <Key extends string>(after: Record<Key, number>, before: Record<Key, number>, count: number) =>
  Object.fromEntries(
    Object.entries<number>(after).map(([key, value]) => [key, (value - before[key as Key]) / count]),
  ) as Record<Key, number>;

/** An open loop, unlike wrk's: calls leave on time, whatever became of the earlier ones. */
async function callSteadily(gatewayUrl: string, seconds: number): Promise<number> {
  const { url, body, expect } = greetingAt(gatewayUrl, "sync");
  const calls: Promise<string>[] = [];
  for (const startedAt = performance.now(); calls.length < LIGHT_RATE * seconds; await sleep(1)) {
    while (calls.length < ((performance.now() - startedAt) * LIGHT_RATE) / 1000)
      calls.push(request(url, { method: "POST", body }).then((reply) => reply.body.text()));
  }
  const wrong = (await Promise.all(calls)).find((text) => !text.includes(expect.text));
  if (wrong) throw new Error(`${url} answered ${wrong}`);
  return calls.length;
}

/** Runs sync greetings through a process for each service, and reads what each has used once history has them all. */
export async function measureCosts(quick: boolean): Promise<Costs> {
  const seconds = quick ? 2 : 12;
  const users = ["gateway", "worker", "history", "control"] as const;
  const [valkey, clickhouse] = await Promise.all([
    startValkey({ ...VALKEY_CONFIG, "auto-aof-rewrite-percentage": 0 }),
    startClickHouse(),
  ]);
  const ask = (...command: [string, ...string[]]): Promise<string> => callValkey({ port: valkey.port }, ...command);
  const info = async (field: string): Promise<number> =>
    Number(new RegExp(`^${field}:(\\d+)`, "m").exec(await ask("INFO"))?.[1]);
  const unit = await createUnit({ redisUrl: valkey.url, env: { LOGICRAIL_CLICKHOUSE_URL: clickhouse.url } });
  // A user for each service tells their connections apart.
  const starting = users.map(async (name) => {
    await ask("ACL", "SETUSER", name, "on", `>${name}`, "~*", "&*", "+@all");
    return [
      name,
      await unit.serve([name], { LOGICRAIL_REDIS_URL: `redis://${name}:${name}@127.0.0.1:${valkey.port}` }),
    ] as const;
  });
  const served = new Map(await Promise.all(starting));
  await unit.deploy(GREETING);
  const pidOf = (name: (typeof users)[number]): number => served.get(name)?.child.pid as number;
  const clickhousePid = listProcesses().find(({ command }) => command.includes(clickhouse.folder))?.pid as number;

  async function read(): Promise<Omit<Cost, "perSecond">> {
    const cpuOf = (pid: number, inSandbox = false): number =>
      usageOf(pid).reduce(
        (sum, { name, cpuSeconds }) => sum + ((name === "sandbox") === inSandbox ? cpuSeconds : 0),
        0,
      );
    const clients = (await ask("CLIENT", "LIST")).split("\n");
    const bytesOf = (user: string): number =>
      clients
        .filter((line) => line.includes(` user=${user} `))
        .flatMap((line) => [...line.matchAll(/tot-net-(?:in|out)=(\d+)/g)])
        .reduce((sum, [, bytes]) => sum + Number(bytes), 0);
    return {
      cpuSeconds: {
        gateway: cpuOf(pidOf("gateway")),
        worker: cpuOf(pidOf("worker")),
        sandbox: cpuOf(pidOf("worker"), true),
        valkey: cpuOf(valkey.child.pid),
        history: cpuOf(pidOf("history")),
        clickhouse: cpuOf(clickhousePid),
      },
      redisBytes: {
        gateway: bytesOf("gateway"),
        worker: bytesOf("worker"),
        history: bytesOf("history"),
        log: await info("aof_current_size"),
      },
    };
  }

  let total = 0;
  async function measure(send: () => Promise<number>): Promise<Cost> {
    const [before, startedAt] = [await read(), performance.now()];
    const count = await send();
    const perSecond = (count * 1000) / (performance.now() - startedAt);
    total += count;
    await until(async () => (await totalOf(unit, "/executions?status=success")) === total);
    const after = await read();
    return {
      perSecond,
      cpuSeconds: differences(after.cpuSeconds, before.cpuSeconds, count),
      redisBytes: differences(after.redisBytes, before.redisBytes, count),
    };
  }
  const flood = (mode: "sync" | "async", duration: number) => async (): Promise<number> =>
    (await load(greetingAt(unit.gatewayUrl, mode), { connections: 256, seconds: duration })).replies;

  await measure(flood("sync", Math.ceil(seconds / 2)));
  const full = await measure(flood("sync", seconds));
  const light = await measure(() => callSteadily(unit.gatewayUrl, seconds));
  const [disk] = await clickhouse.query(
    "SELECT sum(bytes_on_disk) AS bytes FROM system.parts WHERE active AND database = 'logicrail'",
  );

  await served.get("worker")?.stop();
  const empty = await info("used_memory");
  const waiting = await flood("async", 2)();
  return {
    light,
    full,
    storedBytes: Number(disk?.bytes) / total,
    waitingBytes: ((await info("used_memory")) - empty) / waiting,
  };
}
