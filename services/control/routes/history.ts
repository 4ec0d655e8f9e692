import type { ServiceContext } from "../../../shared/service/service.ts";
import type { Route } from "../route.ts";
import { eraseRoutes } from "./history/erase.ts";
import { eventRoutes } from "./history/events.ts";
import { executionRoutes } from "./history/executions.ts";
import { lineageRoutes } from "./history/lineage.ts";
import { logRoutes } from "./history/logs.ts";
import { statsRoutes } from "./history/stats.ts";

export function historyRoutes(context: ServiceContext): Route[] {
  return [executionRoutes, logRoutes, statsRoutes, eventRoutes, lineageRoutes, eraseRoutes].flatMap((routes) =>
    routes(context),
  );
}
