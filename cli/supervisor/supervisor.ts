import { mkdtempSync, rmSync } from "node:fs";
import module from "node:module";
import { dirname, join } from "node:path";
import type { Logger } from "pino";
import { settingName } from "../../shared/model/setting-name.ts";
import type { Settings } from "../../shared/service/settings.ts";
import { ask, type Report } from "./channel.ts";
import { dataPaths, whyDiskIsFull } from "./data-folder.ts";
import { type Kept, keepRunning, type Launch } from "./keep-running.ts";
import { launchServices } from "./service-child.ts";
import { SERVICE_NAMES, SERVICES, type ServiceName, stopPatienceMs } from "./services.ts";
import { launchValkey } from "./valkey.ts";

/** The shortest limit on a socket's path, which is macOS's. */
const LONGEST_SOCKET_PATH = 103;

export interface SupervisorOptions {
  /** The locked data folder. */
  folder: string;
  valkeyProgram: string;
  workers: number;
  settings: Settings;
  /** Where the children run, and the variables that give them `settings`. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  log: Logger;
}

export interface Supervisor {
  started: Promise<unknown>;
  stop(): Promise<void>;
}

function socketPath(valkeyFolder: string): string {
  const path = join(valkeyFolder, "valkey.sock");
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  const elsewhere = join(mkdtempSync("/tmp/logicrail-"), "valkey.sock");
  process.once("exit", () => rmSync(dirname(elsewhere), { recursive: true, force: true }));
  return elsewhere;
}

/** Starts Valkey and the services all at once, since services wait for Redis by themselves, and keeps them running. */
export function supervise({ folder, valkeyProgram, workers, settings, cwd, env, log }: SupervisorOptions): Supervisor {
  const paths = dataPaths(folder);
  const socket = socketPath(paths.valkey);
  const childEnv = {
    NODE_COMPILE_CACHE: dirname(module.getCompileCacheDir() ?? join(folder, "cache", "node")),
    ...env,
    [settingName("redisUrl")]: socket,
    [settingName("clickhouseUrl")]: `chdb:${paths.clickhouse}`,
  };
  const diagnose = (): string | undefined => whyDiskIsFull(folder);
  const keep = (name: string, launch: () => Launch): Kept => keepRunning({ name, launch, log, diagnose });
  const keepServices = (name: string, services = SERVICE_NAMES.filter((each) => SERVICES[each].child === name)): Kept =>
    keep(name, () => launchServices({ name, services, cwd, env: childEnv, report }));

  const valkey = keep("valkey", () => launchValkey({ program: valkeyProgram, folder: paths.valkey, socket, log }));
  const back = keepServices("back");
  const onlyWorker: ServiceName[] = ["worker"];
  const fronts = [keepServices("front")];
  while (fronts.length < workers) fronts.push(keepServices(`worker-${fronts.length + 1}`, onlyWorker));
  const children = [valkey, back, ...fronts];

  async function reportOf(child: Kept, withMetrics: boolean): Promise<Report> {
    const running = child.running();
    const report = running && (child === valkey ? { whyNotReady: [], metrics: [] } : await ask(running, withMetrics));
    const { whyNotReady, metrics } = report ?? {
      whyNotReady: [running ? "It does not answer" : "It is starting"],
      metrics: [],
    };
    return { whyNotReady: whyNotReady.map((reason) => `${child.name}: ${reason}`), metrics };
  }

  async function report(withMetrics: boolean): Promise<Report> {
    const reports = await Promise.all(children.map((child) => reportOf(child, withMetrics)));
    const restarts = {
      name: "logicrail_child_restarts_total",
      help: "Times that the supervisor started a child again",
      type: "counter",
      aggregator: "sum",
      values: children.map((child) => ({ labels: { child: child.name }, value: child.restarts() })),
    } as unknown as Report["metrics"][0][0];
    return {
      whyNotReady: [diagnose() ?? [], ...reports.map((each) => each.whyNotReady)].flat(),
      metrics: [[restarts], ...reports.flatMap((each) => each.metrics)],
    };
  }

  return {
    started: Promise.all(children.map((child) => child.started)),
    async stop() {
      // Work ends first, then history stores what that wrote, and only then can Valkey go.
      for (const group of [fronts, [back], [valkey]]) {
        await Promise.all(group.map((child) => child.stop(stopPatienceMs(settings.grace))));
      }
    },
  };
}
