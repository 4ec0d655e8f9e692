import { mkdirSync, rmSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { findProgram, InstallError } from "../../infra/toolchain/find-program.js";
import type { SignInLink } from "../../shared/api/access.ts";
import { Problem } from "../../shared/model/problem.ts";
import { settingName } from "../../shared/model/setting-name.ts";
import { readSettings } from "../../shared/service/settings.ts";
import { createLog } from "../../shared/telemetry/log.ts";
import { createApi } from "../api.ts";
import { usageProblem } from "../exit.ts";
import { dataFolder, type LocalServer, localFile } from "../local.ts";
import { remark } from "../output.ts";
import { prepareDataFolder, readUnit, whyDiskIsFull, writePrivateFile } from "./data-folder.ts";
import { deployFolders } from "./deploy-folders.ts";
import { lockDataFolder } from "./folder-lock.ts";
import { choosePorts, urlOf } from "./ports.ts";
import { requireAddons } from "./requirements.ts";
import { stopRequested } from "./signals.ts";
import { supervise } from "./supervisor.ts";

const MAX_WORKERS = 256;

export interface UpOptions {
  data?: string;
  workers: number;
  json?: boolean;
}

/** Everything that can be known to be wrong before a child starts, in an order that leaves a refused folder as it was. */
async function claimDataFolder(folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  readUnit(folder);
  const diskIsFull = whyDiskIsFull(folder);
  if (diskIsFull) throw new Problem(507, diskIsFull);
  await lockDataFolder(folder);
  rmSync(localFile(folder), { force: true });
}

function checkArguments(projects: string[], workers: number, environment: NodeJS.ProcessEnv): void {
  if (workers > MAX_WORKERS) throw usageProblem(`--workers takes at most ${MAX_WORKERS}. One for each core is enough.`);
  // Joining another installation's Redis would move its journal into this folder's history.
  const foreign = ["redisUrl", "clickhouseUrl", "historyUrl"].map(settingName).find((name) => environment[name]);
  if (foreign)
    throw usageProblem(`${foreign} is set, but \`up\` runs its own stores. Unset it, or use \`logicrail serve\`.`);
  const missing = projects.find((path) => !statSync(path, { throwIfNoEntry: false }));
  if (missing) throw usageProblem(`There is no folder ${missing} to deploy. \`logicrail init\` makes one.`);
}

async function greet({ gatewayUrl, controlUrl, token }: LocalServer, folder: string): Promise<void> {
  // The link signs a browser in, so it is shown to a person and never written to a log.
  const link = process.stderr.isTTY && (await createApi({ url: controlUrl, token }).post<SignInLink>("/session/link"));
  remark(`
Logicrail is up. Ctrl-C stops it.
  Gateway  ${gatewayUrl}
  Studio   ${controlUrl}${link ? link.path : ""}
  Data     ${folder}
`);
}

/** Runs a whole installation until it is asked to stop. */
export async function up(projects: string[], options: UpOptions, environment: NodeJS.ProcessEnv): Promise<void> {
  requireAddons(["isolated-vm", "chdb"]);
  checkArguments(projects, options.workers, environment);
  const settings = readSettings({ ...environment, [settingName("redisUrl")]: "embedded" });
  const log = createLog({ level: settings.logLevel, name: "supervisor" });
  const valkeyProgram = await findProgram("valkey-server").catch((error: Error) => {
    throw error instanceof InstallError ? new Problem(501, error.message) : error;
  });

  const cwd = process.cwd();
  const folder = dataFolder(options.data);
  await claimDataFolder(folder);
  const { port, controlPort } = await choosePorts(settings);
  const unit = prepareDataFolder(folder);
  const local: LocalServer = {
    gatewayUrl: urlOf(settings.host, port),
    controlUrl: urlOf(settings.host, controlPort),
    token: settings.token ?? unit.token,
    pid: process.pid,
  };
  const chosen = {
    port,
    controlPort,
    gatewayUrl: settings.gatewayUrl ?? local.gatewayUrl,
    historyUrl: local.controlUrl,
    token: local.token,
    secretKeys: [...settings.secretKeys, ...unit.secretKeys].join(","),
    filesRoot: settings.filesRoot ? resolve(cwd, settings.filesRoot) : "",
  };
  const env = { ...environment };
  for (const [key, value] of Object.entries(chosen)) env[settingName(key)] = String(value);

  const stop = stopRequested();
  const supervisor = supervise({ folder, valkeyProgram, workers: options.workers, settings, cwd, env, log });
  try {
    const ready = deployFolders({ projects, local, cwd, environment, started: supervisor.started });
    if (await Promise.race([ready.then(() => true), stop])) {
      writePrivateFile(localFile(folder), JSON.stringify(local, null, 2));
      const { gatewayUrl, controlUrl } = local;
      log.info({ gatewayUrl, controlUrl, data: folder }, "Ready");
      if (!options.json) await greet(local, folder);
      await stop;
    }
    log.info("Stopping");
  } finally {
    rmSync(localFile(folder), { force: true });
    await supervisor.stop();
  }
}
