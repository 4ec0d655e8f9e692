import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceName } from "../../../cli/supervisor/services.ts";
import { VALKEY_CONFIG } from "../../../cli/supervisor/valkey.ts";
import { catalogKey, shardKeys } from "../../../shared/redis/keys.ts";
import { startBalancer } from "../../../tests/support/balancer.ts";
import { startClickHouse } from "../../../tests/support/clickhouse.ts";
import { createUnit, type Served } from "../../../tests/support/services.ts";
import { until } from "../../../tests/support/until.ts";
import { type ClusterNode, startValkeyCluster, type ValkeyCluster } from "../../../tests/support/valkey-cluster.ts";
import type { Fault } from "../faults.ts";
import type { StartInstallation } from "../installation.ts";
import { serverFaults } from "./serve.ts";

const REPLICAS: [ServiceName, number][] = [
  ["history", 2],
  ["control", 1],
  ["gateway", 2],
  ["worker", 3],
  ["triggers", 2],
];

const promoted = (node: ClusterNode): Promise<unknown> =>
  until(async () => (await node.call("INFO", "replication")).includes("role:master"));

/** Each leaves the cluster whole again: a primary that is lost while it has no replica may lose work. */
function clusterFaults(cluster: ValkeyCluster, holding: string, key: string): Fault[] {
  type Strike = (pair: { primary: ClusterNode; replica: ClusterNode }, lastsMs: number) => Promise<unknown>;
  const fault = (name: string, strike: Strike): Fault => ({
    name: `${name} of ${holding}`,
    async strike(lastsMs) {
      await strike(await cluster.pairOf(key), lastsMs);
      await cluster.settled();
    },
  });
  return [
    fault("fail over from the killed primary", async ({ primary, replica }) => {
      await primary.stop();
      await promoted(replica);
      await primary.start();
    }),
    fault("fail over from the frozen primary", async ({ primary, replica }) => {
      primary.child.process.kill("SIGSTOP");
      await promoted(replica);
      primary.child.process.kill("SIGCONT");
    }),
    // The primary takes writes that never reach its replica: the case in which an unconfirmed write is lost.
    fault("fail over to the lagging replica", async ({ primary, replica }) => {
      await replica.call("CONFIG", "SET", "masterauth", "not-the-password");
      await primary.call("CLIENT", "KILL", "TYPE", "replica");
      await sleep(500);
      await primary.stop();
      await replica.call("CONFIG", "SET", "masterauth", cluster.password);
      await promoted(replica);
      await primary.start();
    }),
    fault("switch over the primary", async ({ replica }) => {
      await replica.call("CLUSTER", "FAILOVER");
      await promoted(replica);
    }),
    fault("move the slot", async ({ primary }) => {
      const slot = await primary.call("CLUSTER", "KEYSLOT", key);
      const target = /^(\w+) \S+ master /m.exec(await primary.call("CLUSTER", "NODES"))?.[1] as string;
      await primary.call("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", slot, slot, "NODE", target);
      await until(() =>
        primary.call("EXISTS", key).then(
          () => false,
          ({ message }) => message.startsWith("MOVED"),
        ),
      );
    }),
    fault("kill the replica", async ({ replica }, lastsMs) => {
      await replica.stop();
      await sleep(lastsMs);
      await replica.start();
    }),
  ];
}

/** Replicas of the services on a Valkey Cluster of three primaries with a replica each, and on a ClickHouse server. */
export const startInstallation: StartInstallation = async () => {
  const [cluster, clickhouse] = await Promise.all([startValkeyCluster({ config: VALKEY_CONFIG }), startClickHouse()]);
  const historyPorts: number[] = [];
  const env = { LOGICRAIL_CLICKHOUSE_URL: clickhouse.url, LOGICRAIL_HISTORY_URL: await startBalancer(historyPorts) };
  const unit = await createUnit({ redisUrl: cluster.url, env });
  const starting = REPLICAS.flatMap(([service, count]) =>
    Array.from({ length: count }, async (_, index) => ({
      service,
      name: `${service}-${index + 1}`,
      served: await unit.serve([service]),
    })),
  );
  const processes = await Promise.all(starting);
  const replicasOf = (wanted: ServiceName): Served[] =>
    processes.filter(({ service }) => service === wanted).map(({ served }) => served);
  historyPorts.push(...replicasOf("history").map(({ controlUrl }) => Number(new URL(controlUrl).port)));

  const outputs: string[] = [];
  const rollingRestart: Fault = {
    name: "rolling restart",
    // As in Kubernetes, the services roll side by side, each one replica at a time.
    async strike() {
      const rolling = REPLICAS.map(async ([service]) => {
        for (const served of replicasOf(service)) {
          const code = await served.stop("SIGTERM");
          outputs.push(served.child.output());
          if (code !== 0) throw new Error(`${service} ended with ${code}:\n${served.child.output()}`);
          await served.start();
        }
      });
      await Promise.all(rolling);
    },
  };
  return {
    client: unit,
    gatewayUrls: replicasOf("gateway").map(({ gatewayUrl }) => gatewayUrl),
    faults: [
      ...processes.flatMap(({ name, served }) => serverFaults(name, served, outputs)),
      ...[0, 1, 2].flatMap((shard) => clusterFaults(cluster, `shard ${shard}`, shardKeys(shard).holders)),
      ...clusterFaults(cluster, "the catalog", catalogKey("state")),
      rollingRestart,
    ],
    output: () => [...outputs, ...processes.map(({ served }) => served.child.output())].join(""),
  };
};
