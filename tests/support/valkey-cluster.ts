import { Redis, type RedisOptions } from "ioredis";
import { freePort } from "./ports.ts";
import { until } from "./until.ts";
import { startValkey, type Valkey } from "./valkey.ts";

const SLOTS = 16_384;

export interface ClusterNode extends Valkey {
  /** Sends a command to this node alone. */
  call(...command: [string, ...(string | number)[]]): Promise<string>;
}

export interface ValkeyCluster {
  /** Lists every node, so that a service can start while one is down. */
  url: string;
  password: string;
  nodes: ClusterNode[];
  /** The nodes that serve that key now. Waits until the primary has a replica. */
  pairOf(key: string): Promise<{ primary: ClusterNode; replica: ClusterNode }>;
  /** Waits until all nodes run and agree, and every replica follows its primary. */
  settled(): Promise<void>;
}

export interface ClusterOptions {
  primaries?: number;
  /** Whether each primary has a replica. */
  replicated?: boolean;
  config?: Record<string, string | number>;
}

/** Sends one command over a connection of its own. */
export async function callValkey(options: RedisOptions, name: string, ...args: (string | number)[]): Promise<string> {
  const client = new Redis({ host: "127.0.0.1", ...options, retryStrategy: null, protocol: 2 }).on("error", () => {});
  try {
    return (await client.call(name, ...args)) as string;
  } finally {
    client.disconnect();
  }
}

export async function startValkeyCluster(options: ClusterOptions = {}): Promise<ValkeyCluster> {
  const { primaries = 3, replicated = true, config } = options;
  const password = "password-of-the-test-cluster";
  const starting = Array.from({ length: primaries * (replicated ? 2 : 1) }, async () => {
    const busPort = await freePort();
    const valkey = await startValkey({
      "cluster-enabled": "yes",
      "cluster-port": busPort,
      "cluster-node-timeout": 2_000,
      "cluster-allow-replica-migration": "no",
      "cluster-replica-validity-factor": 0,
      "repl-diskless-sync-delay": 0,
      requirepass: password,
      masterauth: password,
      ...config,
    });
    const call: ClusterNode["call"] = (...command) => callValkey({ port: valkey.port, password }, ...command);
    return Object.assign(valkey, { busPort, call });
  });
  const nodes = await Promise.all(starting);

  for (const [index, node] of nodes.entries()) {
    await node.call("CLUSTER", "SET-CONFIG-EPOCH", index + 1);
    const [first, end] = [index, index + 1].map((part) => Math.round((SLOTS * part) / primaries)) as [number, number];
    if (index < primaries) await node.call("CLUSTER", "ADDSLOTSRANGE", first, end - 1);
    for (const { port, busPort } of nodes.slice(0, index))
      await node.call("CLUSTER", "MEET", "127.0.0.1", port, busPort);
  }
  for (const [index, node] of nodes.slice(primaries).entries()) {
    const id = (await nodes[index]?.call("CLUSTER", "MYID")) as string;
    await until(() => node.call("CLUSTER", "REPLICATE", id).catch(() => false));
  }

  async function isSettled({ call }: ClusterNode): Promise<boolean> {
    const [state, replication, view] = [
      await call("CLUSTER", "INFO"),
      await call("INFO", "replication"),
      await call("CLUSTER", "NODES"),
    ];
    const follows = !replicated || /master_link_status:up|state=online/.test(replication);
    const replicas = view.match(/\bslave\b/g)?.length ?? 0;
    return (
      state.includes("cluster_state:ok") &&
      follows &&
      !/fail|handshake/.test(view) &&
      replicas === nodes.length - primaries
    );
  }
  const settled = async (): Promise<void> =>
    void (await until(async () =>
      (await Promise.all(nodes.map((node) => isSettled(node).catch(() => false)))).every(Boolean),
    ));
  await settled();

  const [seed, ...others] = nodes.map(({ port }) => `127.0.0.1:${port}`);
  return {
    url: `redis://:${password}@${seed}?${others.map((address) => `addr=${address}`).join("&")}`,
    password,
    nodes,
    settled,
    async pairOf(key) {
      await settled();
      const owns = await Promise.all(
        nodes.map(({ call }) =>
          call("EXISTS", key).then(
            () => true,
            () => false,
          ),
        ),
      );
      const primary = nodes[owns.indexOf(true)] as ClusterNode;
      const port = Number(/^slave0:.*port=(\d+)/m.exec(await primary.call("INFO", "replication"))?.[1]);
      return { primary, replica: nodes.find((node) => node.port === port) as ClusterNode };
    },
  };
}
