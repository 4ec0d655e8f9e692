import { cpus } from "node:os";
import { figure } from "../harness/figures.ts";
import { type Cost, type Costs, LIGHT_RATE, PARTS, type Part } from "./costs.ts";

const RATES = [LIGHT_RATE, 100_000, 1_000_000];
/** The share of a core that a plan may count on. */
const USE = 0.6;
const NAMES: Record<Part, string> = {
  gateway: "Gateway",
  worker: "Worker",
  sandbox: "Its sandbox processes",
  valkey: "Valkey primary",
  history: "History",
  clickhouse: "ClickHouse",
};
/** Each of these does its work on one thread, so it grows only by further processes. */
const SINGLE: Part[] = ["gateway", "worker", "valkey", "history"];

function size(bytes: number): string {
  const power = Math.min(Math.max(Math.floor(Math.log10(bytes) / 3), 0), 4);
  return figure(bytes / 1000 ** power, ` ${["B", "kB", "MB", "GB", "TB"][power]}`);
}

const markdown = ([head = [], ...rows]: string[][]): string =>
  [`| ${head.join(" | ")} |`, `|${"---|".repeat(head.length)}`, ...rows.map((row) => `| ${row.join(" | ")} |`)].join(
    "\n",
  );

const trafficOf = ({ redisBytes: { gateway, worker, history } }: Cost): number => gateway + worker + history;

function describeCosts({ light, full }: Costs): string {
  const bytesOf = (cost: Cost, part: Part): string => {
    if (part === "valkey") return `${size(trafficOf(cost))}, and ${size(cost.redisBytes.log)} of log`;
    return part === "sandbox" || part === "clickhouse" ? "" : size(cost.redisBytes[part]);
  };
  const rates = [light, full].map(({ perSecond }) => `${figure(perSecond)}/s`);
  return markdown([
    ["For one execution", ...rates.map((rate) => `CPU at ${rate}`), ...rates.map((rate) => `Redis traffic at ${rate}`)],
    ...PARTS.map((part) => [
      NAMES[part],
      ...[light, full].map((cost) => figure(cost.cpuSeconds[part] * 1e6, " µs")),
      ...[light, full].map((cost) => bytesOf(cost, part)),
    ]),
  ]);
}

function describeProjection({ light, full, waitingBytes, storedBytes }: Costs): string {
  const row = (name: string, cell: (rate: number, cost: Cost) => string): string[] => [
    name,
    ...RATES.map((rate) => cell(rate, rate === LIGHT_RATE ? light : full)),
  ];
  const cores = (name: string, ...parts: Part[]): string[] =>
    row(name, (rate, cost) =>
      figure(Math.ceil(parts.reduce((sum, part) => sum + rate * cost.cpuSeconds[part], 0) / USE)),
    );
  return markdown([
    row("Projected for, a second", (rate) => figure(rate)),
    cores("Gateways", "gateway"),
    cores("Workers", "worker"),
    cores("Cores for their sandbox processes", "sandbox"),
    cores("Valkey primaries", "valkey"),
    cores("History services", "history"),
    cores("ClickHouse cores, for inserts", "clickhouse"),
    cores("Cores in all", ...PARTS),
    row("Redis traffic, a second", (rate, cost) => size(rate * trafficOf(cost))),
    row("Valkey's log, and traffic to each set of replicas, a second", (rate, cost) =>
      size(rate * cost.redisBytes.log),
    ),
    row("Valkey's memory for a minute with no worker", (rate) => size(rate * 60 * waitingBytes)),
    row("ClickHouse's disk, a day", (rate) => size(rate * 86_400 * storedBytes)),
  ]);
}

/** The figures of docs/sizing.md. */
export function describeSizing(costs: Costs): string {
  const { full, waitingBytes, storedBytes } = costs;
  const ceilings = SINGLE.toSorted((a, b) => full.cpuSeconds[b] - full.cpuSeconds[a]).map((part) => [
    NAMES[part],
    figure(1 / full.cpuSeconds[part]),
  ]);
  return `## Measured

On ${cpus().length} cores of ${cpus()[0]?.model.trim()}, with Node ${process.versions.node}.

${describeCosts(costs)}

An execution that waits for a worker takes ${size(waitingBytes)} of Valkey's memory, and a stored one ${size(storedBytes)} of
ClickHouse's disk.

## Projection

${describeProjection(costs)}

One process of each kind saturates in this order:

${markdown([["Process", "Projected executions a second on a whole core"], ...ceilings])}

`;
}
