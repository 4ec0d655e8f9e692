export { defineErase } from "./history/erase.ts";
export { defineEvents } from "./history/events.ts";
export { defineExecutions } from "./history/executions.ts";
export { defineLineage } from "./history/lineage.ts";
export { defineLogs } from "./history/logs.ts";
export { defineStats } from "./history/stats.ts";
