import type { FastifyInstance } from "fastify";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Catalog } from "../catalog/catalog.ts";
import type { HistoryClient } from "../history/client.ts";
import type { Queue } from "../queue/queue.ts";
import type { RedisStore } from "../redis/store.ts";
import type { Tracing } from "../telemetry/tracing.ts";
import type { Settings } from "./settings.ts";

/** What the services of one process share. A service takes all that it needs from here, and never reads the environment. */
export interface ServiceContext {
  settings: Settings;
  log: Logger;
  metrics: Registry;
  /** Absent unless traces have somewhere to go. */
  tracing?: Tracing;
  redis: RedisStore;
  catalog: Catalog;
  queue: Queue;
  history: HistoryClient;
  /** The server on the control port. It starts to listen once every service has started. */
  controlServer: FastifyInstance;
}

export interface Service {
  /** Where it listens, if it has a port of its own. */
  url?: string;
  /** Why it cannot do its job right now, if it cannot. */
  whyNotReady?(): string | undefined;
  /** Takes no more work, and finishes or hands back what it holds, within `settings.grace`. */
  stop(): Promise<void>;
}

/** Each `services/NAME/index.ts` exports one of these as `start`. */
export type StartService = (context: ServiceContext) => Promise<Service>;
