import type { ServiceContext } from "../../../shared/service/service.ts";
import type { Route } from "../route.ts";

export function secretRoutes(_context: ServiceContext): Route[] {
  return [];
}
