import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { Problem } from "../../shared/model/problem.ts";
import type { LocalServer } from "../local.ts";
import { spawnTethered } from "./tether.ts";

const MAIN = fileURLToPath(new URL("deploy-main.ts", import.meta.url));

export interface DeployOptions {
  projects: string[];
  local: LocalServer;
  cwd: string;
  environment: NodeJS.ProcessEnv;
  /** Resolves once the services are ready. */
  started: Promise<unknown>;
}

/** Deploys from a process of its own, which loads while the services start and takes the compiler's memory with it. */
export async function deployFolders({ projects, local, cwd, environment, started }: DeployOptions): Promise<void> {
  if (projects.length === 0) return void (await started);
  const args = [...process.execArgv, MAIN, ...projects];
  const child = spawnTethered(process.execPath, args, { cwd, env: environment, stdout: "inherit", ipc: true });
  try {
    const [[code]] = await Promise.all([once(child, "exit"), started.then(() => child.send(local, () => {}))]);
    if (code !== 0) throw new Problem(400, "Logicrail stopped, since a folder could not be deployed.");
  } finally {
    child.kill("SIGKILL");
  }
}
