import { Redis } from "ioredis";
import { startProduct } from "../../../tests/support/product.ts";
import { until } from "../../../tests/support/until.ts";
import { type Fault, freezeFault, killFault } from "../faults.ts";
import type { StartInstallation } from "../installation.ts";

/** `logicrail up` with two workers. */
export const startInstallation: StartInstallation = async () => {
  const product = await startProduct({ workers: 2 });
  let earlierOutput = "";

  const childFaults = ["valkey", "front", "back", "worker-2", "sandbox"].flatMap((name) => {
    const findPids = (): Promise<number[]> =>
      until(() => {
        const pids = name === "sandbox" ? product.sandboxPids() : [product.pids()[name] ?? []].flat();
        return pids.length > 0 && pids;
      });
    return [killFault(name, findPids), freezeFault(name, findPids)];
  });

  const restartFault = (name: string, signal: NodeJS.Signals): Fault => ({
    name,
    async strike() {
      const before = product.supervisor;
      await product.restart(signal);
      earlierOutput += before.output();
    },
  });

  const cutFault = (type: "normal" | "pubsub"): Fault => ({
    name: `cut ${type} connections to valkey`,
    async strike() {
      await product.ready();
      const redis = new Redis(product.redisUrl);
      await redis.call("CLIENT", "KILL", "TYPE", type);
      redis.disconnect();
    },
  });

  return {
    client: product,
    gatewayUrls: [product.gatewayUrl],
    faults: [
      ...childFaults,
      restartFault("kill everything", "SIGKILL"),
      restartFault("restart everything", "SIGTERM"),
      cutFault("normal"),
      cutFault("pubsub"),
    ],
    output: () => earlierOutput + product.supervisor.output(),
  };
};
