import { cpSync } from "node:fs";
import { join } from "node:path";
import { projectFolder } from "../../tests/support/client.ts";
import { peerPackage } from "../peers/contender.ts";

export const PROCESSES_IN_ROTATION = 1000;

const chain = (length: number): object => ({
  logic: ["total.js", ...Array.from({ length: length - 1 }, () => "fee.js")],
  aggregator: "reply.js",
});

/** A project with a public route `/wide/NAME` for each of its data processes. */
export async function wideProject({ rotation }: { rotation: boolean }): Promise<string> {
  const many = Array.from({ length: rotation ? PROCESSES_IN_ROTATION : 0 }, (_, index) => [
    `each${index + 1}`,
    chain(1),
  ]);
  const processes = {
    chain1: chain(1),
    chain5: chain(5),
    chain20: chain(20),
    packages: { logic: ["packages.js"] },
    lean: { logic: ["lean.js"] },
    primes: { logic: ["primes.js"] },
    ...Object.fromEntries(many),
  };
  const route = (name: string): object => ({ type: "http", path: `/wide/${name}`, auth: "public", processes: [name] });
  const triggers = Object.fromEntries(Object.keys(processes).map((name) => [name, route(name)]));
  const folder = projectFolder({ "logicrail.yaml": { project: "wide", processes, triggers } });
  cpSync(join(import.meta.dirname, "project"), folder, { recursive: true });
  for (const name of ["lodash", "zod"]) {
    cpSync(await peerPackage(name), join(folder, "node_modules", name), { recursive: true });
  }
  return folder;
}

/** An order whose JSON has about that many bytes, and its total. */
export function orderOf(bytes: number): { body: string; cents: number } {
  const lines = Array.from({ length: Math.round(bytes / 50) }, (_, index) => ({
    sku: `SKU-${((index * 2_654_435_761) % 2 ** 32).toString(36).padStart(7, "0")}`,
    quantity: 1 + (index % 7),
    cents: 10_000 + ((index * 7919) % 90_000),
  }));
  return { body: JSON.stringify({ lines }), cents: lines.reduce((sum, line) => sum + line.quantity * line.cents, 0) };
}
