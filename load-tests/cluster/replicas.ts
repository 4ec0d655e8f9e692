import { VALKEY_CONFIG } from "../../cli/supervisor/valkey.ts";
import { cleanUp } from "../../tests/support/cleanup.ts";
import { createUnit } from "../../tests/support/services.ts";
import { until } from "../../tests/support/until.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { callValkey, startValkeyCluster } from "../../tests/support/valkey-cluster.ts";
import { figure, printTable } from "../harness/figures.ts";
import { type LoadResult, load } from "../harness/load.ts";
import { GREETING, greetingAt } from "./greeting.ts";

const STORES: Record<string, () => Promise<{ url: string }>> = {
  "one server": () => startValkey(VALKEY_CONFIG),
  async "one server and a replica"() {
    const primary = await startValkey(VALKEY_CONFIG);
    await startValkey({ ...VALKEY_CONFIG, replicaof: `127.0.0.1 ${primary.port}` });
    await until(async () => (await callValkey({ port: primary.port }, "INFO", "replication")).includes("state=online"));
    return primary;
  },
  "cluster of 3": () => startValkeyCluster({ replicated: false, config: VALKEY_CONFIG }),
  "cluster of 3, a replica each": () => startValkeyCluster({ config: VALKEY_CONFIG }),
};

/** What a replica and a cluster cost a sync call. Every server syncs each write, and all share this machine. */
export async function runReplicas(quick: boolean): Promise<void> {
  const seconds = quick ? 1 : 3;
  const rows: { name: string; crowded: LoadResult; alone: LoadResult }[] = [];
  for (const [name, start] of Object.entries(STORES)) {
    const unit = await createUnit({ redisUrl: (await start()).url });
    await Promise.all([unit.serve(["control", "history"]), unit.serve(["gateway", "worker"])]);
    await unit.deploy(GREETING);
    const target = greetingAt(unit.gatewayUrl, "sync");
    await load(target, { connections: 64, seconds });
    const crowded = await load(target, { connections: 64, seconds });
    rows.push({ name, crowded, alone: await load(target, { connections: 1, seconds: Math.ceil(seconds / 2) }) });
    cleanUp();
  }
  printTable("A sync greeting, with gateway and worker in one process", rows, {
    Valkey: ({ name }) => name,
    "replies/s, 64 connections": ({ crowded }) => figure(crowded.perSecond),
    "median, 1 connection": ({ alone }) => figure(alone.medianMs, " ms"),
  });
}
