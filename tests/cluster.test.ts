import { beforeAll, expect, test } from "vitest";
import { startInstallation } from "../load-tests/chaos/layouts/cluster.ts";
import { runChaos } from "../load-tests/chaos/run.ts";
import { findingsOf } from "../load-tests/chaos/workload.ts";

const FAULTS = [
  "kill gateway-1",
  "kill worker-2",
  "kill triggers-1",
  "kill history-1",
  "fail over to the lagging replica of shard 0",
  "rolling restart",
];

let installation;
beforeAll(async () => {
  installation = await startInstallation();
});

test("a cluster loses and doubles nothing through kills, a failover and a rolling restart", async () => {
  const verdicts = await runChaos(installation, {
    count: 2_000,
    faults: FAULTS.length,
    match: new RegExp(`^(${FAULTS.join("|")})$`),
    seed: 1,
    sources: ["http", "kafka", "schedule"],
    longestFaultMs: 300,
    sample: 5,
  });
  expect(findingsOf(verdicts)).toEqual([]);
  expect(verdicts.filter(({ accepted }) => accepted === 0)).toEqual([]);
}, 400_000);

test("its metrics cover eight shards and three primaries, and a backup is refused with the cause", async () => {
  const { client } = installation;
  await expect
    .poll(async () =>
      (await (await fetch(`${client.controlUrl}/metrics`)).text()).match(/^logicrail_redis_replicas.* 1$/gm),
    )
    .toHaveLength(3);
  const { items } = (await client.api("/executions?limit=1000")).body;
  expect(new Set(items.map(({ id }) => id.slice(15, 17))).size).toBe(8);
  expect(await client.api("/backup", { method: "POST" })).toMatchObject({
    status: 501,
    body: { detail: expect.stringContaining("Redis Cluster") },
  });
});
