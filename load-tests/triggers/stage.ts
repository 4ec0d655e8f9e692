import { setTimeout as sleep } from "node:timers/promises";
import type { Product } from "../../tests/support/product.ts";
import { figure } from "../harness/figures.ts";
import { totalOf } from "../harness/stored.ts";
import type { SuiteOptions } from "../harness/suite.ts";
import type { Usage } from "../harness/usage.ts";

export interface Stage extends SuiteOptions {
  product: Product;
  filesRoot: string;
}

export const GREET = 'export const main = ({ name }) => ({ message: "Hello, " + name + "!" });';

export async function awaitIdle(product: Product): Promise<void> {
  while ((await product.api("/load")).body.backlogs.length > 0) await sleep(20);
}

/** Waits for the queue to empty, and then for history, which must hold exactly that many successes. */
export async function awaitStored(product: Product, filter: string, count: number): Promise<void> {
  await awaitIdle(product);
  const stored = await totalOf(product, `/executions?${filter}&status=success`);
  if (stored !== count) throw new Error(`History holds ${stored} successes of ${filter}, not ${count}`);
}

export const undeploy = (product: Product, project: string): Promise<unknown> =>
  product.api(`/projects/${project}`, { method: "DELETE" });

/** Microseconds of CPU time for each of `count`, by process. */
export const cpuOf = (usage: Usage[], count: number): string =>
  usage
    .filter(({ name }) => name !== "supervisor")
    .map(({ name, cpuSeconds }) => `${name} ${figure((cpuSeconds * 1e6) / count)}`)
    .join(", ");
