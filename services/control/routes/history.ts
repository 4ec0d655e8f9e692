import type { ServiceContext } from "../../../shared/service/service.ts";
import type { Route } from "../route.ts";

export function historyRoutes(_context: ServiceContext): Route[] {
  return [];
}
