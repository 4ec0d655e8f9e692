import type { ServiceContext } from "../../../shared/service/service.ts";
import type { Route } from "../route.ts";

export function triggerRoutes(_context: ServiceContext): Route[] {
  return [];
}
