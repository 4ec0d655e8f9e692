import module from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import type { Logger } from "pino";
import { announceServers } from "../../shared/agents/reach/own-servers.ts";
import { createContext } from "../../shared/service/context.ts";
import { createControlServer } from "../../shared/service/control-server.ts";
import type { Service } from "../../shared/service/service.ts";
import type { Settings } from "../../shared/service/settings.ts";
import { exposeStoreMetrics } from "../../shared/service/store-metrics.ts";
import { createMetrics, formatSnapshots, takeSnapshot } from "../../shared/telemetry/metrics.ts";
import type { Report, Reporter } from "./channel.ts";
import { SERVICES, type ServiceName, STOP_MARGIN_MS } from "./services.ts";

export interface RunOptions {
  names: ServiceName[];
  settings: Settings;
  log: Logger;
  /** Under `up`: this child's name, and the report on all children that `/readyz` and `/metrics` then give. */
  supervised?: { child: string; report: Reporter };
}

export interface RunningServices {
  gatewayUrl?: string;
  controlUrl?: string;
  report: Reporter;
  stop(): Promise<void>;
}

/** Starts services in this process. If one cannot start, the caller ends the process. */
export async function runServices({ names, settings, log, supervised }: RunOptions): Promise<RunningServices> {
  // Bodies count against a heap that is otherwise small, and V8 would collect all of it for every few megabytes of them.
  setFlagsFromString("--heap-growing-percent=200");
  const metrics = createMetrics();
  const served = supervised?.report ?? report;
  const controlServer = createControlServer({
    log,
    whyNotReady: async () => (await served(false)).whyNotReady,
    readMetrics: async () => formatSnapshots((await served(true)).metrics),
  });
  const stages = Object.values(Object.groupBy(names, (name) => SERVICES[name].stage));
  const [context] = await Promise.all([
    createContext({ settings, log, metrics, controlServer }),
    ...names.map((name) => SERVICES[name].load()),
  ]);

  if (names.includes("control")) exposeStoreMetrics(context);

  const services = new Map<ServiceName, Service>();
  let stopping = false;
  async function report(withMetrics: boolean): Promise<Report> {
    const whyNotReady = [
      stopping && "It is stopping",
      !context.redis.isReady() && "Redis cannot be reached",
      ...[...services.values()].map((service) => service.whyNotReady?.()),
    ].filter((reason) => typeof reason === "string");
    return {
      whyNotReady: [...new Set(whyNotReady)],
      metrics: withMetrics ? [await takeSnapshot(metrics, supervised ? { child: supervised.child } : {})] : [],
    };
  }

  for (const name of stages.flat().reverse()) services.set(name, await (await SERVICES[name].load()).start(context));
  const listens = !supervised || names.includes("control");
  const controlUrl = listens
    ? await controlServer.listen({ host: settings.host, port: settings.controlPort })
    : undefined;
  const stopAnnouncing = controlUrl ? await announceServers(context, Number(new URL(controlUrl).port)) : undefined;
  // Otherwise it is written at exit, and the start after a kill would compile everything again.
  module.flushCompileCache();

  async function within(ms: number, what: string, work: Promise<unknown> | undefined): Promise<void> {
    const late = sleep(ms, undefined, { ref: false }).then(() => Promise.reject(new Error(`Not done after ${ms} ms`)));
    await Promise.race([work, late]).catch((error: Error) =>
      log.warn({ err: error }, `Could not stop ${what} cleanly`),
    );
  }

  return {
    gatewayUrl: services.get("gateway")?.url,
    controlUrl,
    report,
    async stop() {
      stopping = true;
      stopAnnouncing?.();
      for (const stage of stages) {
        await Promise.all(
          stage.map((name) => within(settings.grace + STOP_MARGIN_MS, name, services.get(name)?.stop())),
        );
      }
      await within(STOP_MARGIN_MS, "its connections", controlServer.close().then(context.close));
    },
  };
}
