import type { ServiceName } from "../../cli/supervisor/services.ts";
import { type Child, startChild } from "./child.ts";
import { BIN, type Environment, WITHOUT_SETTINGS } from "./cli.ts";
import { type Client, createClient } from "./client.ts";
import { tempFolder } from "./folder.ts";
import { freePort } from "./ports.ts";

export interface Served {
  /** Another one after `start`. */
  child: Child;
  gatewayUrl: string;
  controlUrl: string;
  stop(signal?: NodeJS.Signals): Promise<number | string>;
  /** Starts it again after `stop`, on the same ports. */
  start(): Promise<void>;
}

/** An installation of `logicrail serve` processes. `gateway` calls go to the first gateway that was started. */
export interface Unit extends Client {
  /** `env` lies over the unit's, for instance to put a fault proxy in `LOGICRAIL_REDIS_URL`. */
  serve(names: ServiceName[], env?: Environment): Promise<Served>;
}

/** Starts nothing yet. The first process with `gateway`, `control` or `history` gets the unit's address for it. */
export async function createUnit({ redisUrl, env }: { redisUrl: string; env?: Environment }): Promise<Unit> {
  const token = "token-of-the-test-administrator-0123456789";
  const urlOf = (port: number): string => `http://127.0.0.1:${port}`;
  const gatewayPort = await freePort();
  const controlPort = await freePort();
  let historyPort: number | undefined;
  const taken = new Set<ServiceName>();
  const shared = {
    ...WITHOUT_SETTINGS,
    LOGICRAIL_REDIS_URL: redisUrl,
    LOGICRAIL_CLICKHOUSE_URL: `chdb:${tempFolder()}`,
    LOGICRAIL_TOKEN: token,
    LOGICRAIL_SECRET_KEYS: "key-of-the-test-secrets-0123456789abcdef",
    ...env,
  };

  return {
    ...createClient({ gatewayUrl: urlOf(gatewayPort), controlUrl: urlOf(controlPort), token }),
    async serve(names, own) {
      const isFirst = (name: ServiceName): boolean => names.includes(name) && !taken.has(name) && !!taken.add(name);
      const [firstGateway, firstControl, firstHistory] = [isFirst("gateway"), isFirst("control"), isFirst("history")];
      // The first call settles whether history shares the control service's port.
      historyPort ??= firstControl && firstHistory ? controlPort : await freePort();
      const ports = {
        gateway: firstGateway ? gatewayPort : await freePort(),
        control: firstControl ? controlPort : firstHistory ? historyPort : await freePort(),
      };
      const args = [BIN, "serve", ...names, `--port=${ports.gateway}`, `--control-port=${ports.control}`];
      const env = { LOGICRAIL_HISTORY_URL: urlOf(historyPort), ...shared, ...own };
      const launch = (): Promise<Child> => startChild(process.execPath, args, { env, ready: ports.control });
      const served: Served = {
        child: await launch(),
        gatewayUrl: urlOf(ports.gateway),
        controlUrl: urlOf(ports.control),
        stop: (signal) => served.child.stop(signal),
        async start() {
          served.child = await launch();
        },
      };
      return served;
    },
  };
}
