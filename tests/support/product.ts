import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type LocalServer, localFile } from "../../cli/local.ts";
import { type Child, startChild } from "./child.ts";
import { BIN, type Environment, WITHOUT_SETTINGS } from "./cli.ts";
import { type Client, createClient, type ProjectFiles, projectFolder } from "./client.ts";
import { tempFolder } from "./folder.ts";
import { freePort } from "./ports.ts";
import { childNameOf, listProcesses, sandboxPids } from "./processes.ts";

export interface ProductOptions {
  /** Deployed by `up` itself. */
  projects?: (string | ProjectFiles)[];
  /** Settings, such as `{ LOGICRAIL_MAX_BODY: "1KB" }`. */
  env?: Environment;
  workers?: number;
  data?: string;
}

export interface Product extends Client {
  data: string;
  /** The embedded Valkey's socket. */
  redisUrl: string;
  /** The process of `up`, whose output has every child's log. Another one after `start`. */
  supervisor: Child;
  /** The children that run now: `valkey`, `front` (gateway, worker), `back` (triggers, control, history), `worker-2`… */
  pids(): Record<string, number>;
  sandboxPids(): number[];
  /** Waits until every child is ready, as after one was killed. */
  ready(): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<number | string>;
  /** Starts it again after `stop`, with the same folder and ports. `env` lies over the first start's. */
  start(env?: Environment): Promise<void>;
  restart(signal?: NodeJS.Signals): Promise<void>;
}

/** Runs `logicrail up` on free ports in a temporary folder. It is killed when the test file ends. */
export async function startProduct(options: ProductOptions = {}): Promise<Product> {
  const { projects = [], workers = 1, data = join(tempFolder(), "data") } = options;
  const flags = { data, workers, port: await freePort(), "control-port": await freePort() };
  const args = [BIN, "up", "--json", ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)];
  const readLocal = (): LocalServer => JSON.parse(readFileSync(localFile(data), "utf8"));

  async function launch(folders: string[], env?: Environment): Promise<Child> {
    const child = await startChild(process.execPath, [...args, ...folders], {
      env: { ...WITHOUT_SETTINGS, ...options.env, ...env },
    });
    await child.until(() => existsSync(localFile(data)) && readLocal().pid === child.pid, 120_000);
    return child;
  }

  const supervisor = await launch(projects.map((each) => (typeof each === "string" ? each : projectFolder(each))));
  const product: Product = {
    ...createClient(readLocal()),
    data,
    redisUrl: join(data, "valkey", "valkey.sock"),
    supervisor,
    pids() {
      const children = listProcesses().filter(({ parent }) => parent === product.supervisor.pid);
      return Object.fromEntries(children.map(({ command, pid }) => [childNameOf(command), pid]));
    },
    sandboxPids: () => sandboxPids(product.supervisor.pid),
    async ready() {
      await product.supervisor.until(() =>
        fetch(`${product.controlUrl}/readyz`).then(
          (reply) => reply.ok,
          () => false,
        ),
      );
    },
    stop: (signal) => product.supervisor.stop(signal),
    async start(env) {
      product.supervisor = await launch([], env);
    },
    async restart(signal) {
      await product.stop(signal);
      await product.start();
    },
  };
  return product;
}
