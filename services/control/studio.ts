import type { ServiceContext } from "../../shared/service/service.ts";

/** Serves Studio's built files on the control port. */
export async function serveStudio(_context: ServiceContext): Promise<void> {}
