import type { ServiceContext } from "../../../shared/service/service.ts";
import type { Route } from "../route.ts";
import { cancelRoutes } from "./work/cancel.ts";
import { replayRoutes } from "./work/replay.ts";
import { runRoutes } from "./work/run.ts";

export function workRoutes(context: ServiceContext): Route[] {
  return [...runRoutes(context), ...cancelRoutes(context), ...replayRoutes(context)];
}
