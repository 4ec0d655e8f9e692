import { z } from "zod";
import { MAX_SHARDS } from "../model/ids.ts";
import { limits } from "../model/limits.ts";
import { Problem } from "../model/problem.ts";
import { settingName } from "../model/setting-name.ts";
import { duration } from "../model/units.ts";

export const CLUSTER_SHARDS = 8;

const port = z.coerce.number().int().min(0).max(65_535);
const count = z.coerce.number().int().min(1);
const list = z.string().transform((items) =>
  items
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean),
);

export const settingsSchema = z.object({
  redisUrl: z
    .string()
    .describe("redis:// or rediss:// for a server or a [cluster](cluster.md), or the path of a Unix socket"),
  clickhouseUrl: z.string().optional().describe("http(s):// for a server, or chdb:DIRECTORY; only `history` needs it"),
  historyUrl: z.string().optional().describe("The control port of `history`, when it runs in another process"),
  host: z.string().default("127.0.0.1").describe("The address to listen on"),
  port: port.default(7400).describe("The gateway's port"),
  gatewayUrl: z.url().optional().describe("Where callers reach the gateway, for Studio and OpenAPI to show"),
  controlPort: port.default(7401).describe("The port of the control API, health checks and metrics"),
  token: z.string().optional().describe("An administrator's token for the control API"),
  secretKeys: list.default([]).describe("Keys that encrypt secrets, the current one first"),
  filesRoot: z.string().optional().describe("The folder that `file:` agents may use"),
  allowAddresses: list.default([]).describe("Otherwise forbidden hosts, or host:port pairs, that agents may reach"),
  denyAddresses: list.default([]).describe("Further hosts, ranges or host:port pairs that agents may not reach"),
  httpProxy: z.string().optional().describe("The proxy for agents' http: URLs; by default `HTTP_PROXY`"),
  httpsProxy: z.string().optional().describe("The proxy for agents' https: URLs; by default `HTTPS_PROXY`"),
  noProxy: z.string().optional().describe("Hosts that agents reach without a proxy; by default `NO_PROXY`"),
  openlineageUrl: z.url().optional().describe("An OpenLineage endpoint to send runs to"),
  openlineageToken: z.string().optional().describe("The bearer token for that endpoint"),
  tracesUrl: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("Where to send [traces](monitoring.md#traces), such as http://collector:4318/v1/traces"),
  traceRatio: z.coerce
    .number()
    .min(0)
    .max(1)
    .default(1)
    .describe("The share of new traces to keep; a caller's `traceparent` decides for its own"),
  shards: count
    .max(MAX_SHARDS)
    .default(1)
    .describe(
      `Shards of the queue, by default ${CLUSTER_SHARDS} on a Redis Cluster; fixed when an installation first starts`,
    ),
  slots: count
    .default(4096)
    .describe("Tasks in flight at which a worker takes no more; it takes a batch whole, and so may pass it"),
  lease: duration
    .pipe(z.number().min(500, "at least 500ms"))
    .prefault("5s")
    .describe("How long a worker may be silent before its work goes to another"),
  grace: duration.prefault("25s").describe("How long a stopping service waits for work in flight"),
  logLevel: z
    .enum(["trace", "debug", "info", "warn", "error", "silent"])
    .default("info")
    .describe("trace, debug, info, warn, error or silent"),
  ...limits.shape,
});
export type Settings = z.output<typeof settingsSchema> & {
  /** Whether `shards` is only the default, which depends on the kind of Redis. */
  hasDefaultShards?: boolean;
};

/** Variables that other programs read too. */
const STANDARD_NAMES: Record<string, string[]> = {
  httpProxy: ["http_proxy", "HTTP_PROXY"],
  httpsProxy: ["https_proxy", "HTTPS_PROXY"],
  noProxy: ["no_proxy", "NO_PROXY"],
  tracesUrl: ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"],
};

export function readSettings(environment: Record<string, string | undefined>): Settings {
  const given = Object.keys(settingsSchema.shape).map((key) => [
    key,
    [settingName(key), ...(STANDARD_NAMES[key] ?? [])].map((name) => environment[name]).find(Boolean),
  ]);
  const values = Object.fromEntries(given);
  const collector = environment.OTEL_EXPORTER_OTLP_ENDPOINT;
  if (collector) values.tracesUrl ??= `${collector.replace(/\/$/, "")}/v1/traces`;
  const { data, error } = settingsSchema.safeParse(values);
  if (data) return { ...data, hasDefaultShards: !environment[settingName("shards")] };
  throw new Problem(
    400,
    error.issues.map(({ path, message }) => `${settingName(String(path[0]))}: ${message}`).join("\n"),
  );
}
