import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceName } from "../../../cli/supervisor/services.ts";
import { VALKEY_CONFIG } from "../../../cli/supervisor/valkey.ts";
import type { Child } from "../../../tests/support/child.ts";
import { type FaultProxy, type ProxyMode, startFaultProxy } from "../../../tests/support/fault-proxy.ts";
import { sandboxPids } from "../../../tests/support/processes.ts";
import { createUnit } from "../../../tests/support/services.ts";
import { startValkey } from "../../../tests/support/valkey.ts";
import { type Fault, freezeFault, killFault } from "../faults.ts";
import type { StartInstallation } from "../installation.ts";

const PROCESSES: Record<string, ServiceName[]> = {
  history: ["history"],
  control: ["control"],
  "gateway-1": ["gateway"],
  "gateway-2": ["gateway"],
  "triggers-1": ["triggers"],
  "triggers-2": ["triggers"],
  "worker-1": ["worker"],
  "worker-2": ["worker"],
};

interface Server {
  child: Child;
  stop(signal: NodeJS.Signals): Promise<unknown>;
  start(): Promise<void>;
}

export function serverFaults(name: string, server: Server, outputs: string[]): Fault[] {
  const stopFault = (verb: string, signal: NodeJS.Signals): Fault => ({
    name: `${verb} ${name}`,
    async strike(lastsMs) {
      await server.stop(signal);
      outputs.push(server.child.output());
      await sleep(lastsMs);
      await server.start();
    },
  });
  return [
    stopFault("kill", "SIGKILL"),
    stopFault("restart", "SIGTERM"),
    freezeFault(name, async () => [server.child.pid]),
  ];
}

function networkFaults(name: string, proxy: FaultProxy): Fault[] {
  const fault = (what: string, mode: ProxyMode): Fault => ({
    name: `${what} between ${name} and valkey`,
    async strike(lastsMs) {
      proxy.setMode(mode);
      if (mode === "refuse") proxy.cut();
      await sleep(lastsMs);
      proxy.cut();
      proxy.setMode("pass");
    },
  });
  return [fault("cut connections", "refuse"), fault("lose replies", "lose-replies")];
}

/** A `logicrail serve` process for each service, with two of each but history and control, each behind its own proxy to Valkey. */
export const startInstallation: StartInstallation = async () => {
  const valkey = await startValkey(VALKEY_CONFIG);
  const unit = await createUnit({ redisUrl: valkey.url });
  const outputs: string[] = [];
  const servers: Server[] = [];
  const gatewayUrls: string[] = [];
  const faults = serverFaults("valkey", valkey, outputs);

  for (const [name, services] of Object.entries(PROCESSES)) {
    const proxy = await startFaultProxy(valkey.port);
    const served = await unit.serve(services, { LOGICRAIL_REDIS_URL: `redis://127.0.0.1:${proxy.port}` });
    servers.push(served);
    faults.push(...serverFaults(name, served, outputs), ...networkFaults(name, proxy));
    if (services.includes("gateway")) gatewayUrls.push(served.gatewayUrl);
    if (services.includes("worker")) {
      const findPids = async (): Promise<number[]> => sandboxPids(served.child.pid);
      faults.push(killFault(`${name}'s sandbox`, findPids), freezeFault(`${name}'s sandbox`, findPids));
    }
  }
  const output = (): string => [...outputs, ...servers.map(({ child }) => child.output())].join("");
  return { client: unit, gatewayUrls, faults, output };
};
