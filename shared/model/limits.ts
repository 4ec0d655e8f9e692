import { z } from "zod";
import { duration, size } from "./units.ts";

const count = z.coerce.number().int().min(1);

/** Each limit is the setting `LOGICRAIL_` + its name in upper snake case, and each refusal names that setting. */
export const limits = z.object({
  maxBody: size.prefault("16MB").describe("Largest request body or message"),
  maxResult: size.prefault("16MB").describe("Largest result of a task"),
  maxAgentReply: size.prefault("64MB").describe("Largest agent reply that is not streamed"),
  maxEventMeta: size.prefault("32KB").describe("Largest `meta` of an event"),
  maxEvents: count.default(100_000).describe("Events that one task may emit"),
  maxChildren: count.default(100_000).describe("Child executions that one task may start"),
  maxLogs: size.prefault("1MB").describe("Logs kept for one task"),
  maxDepth: count.default(16).describe("Longest chain of invokes and event triggers"),
  maxBacklog: count.default(250_000).describe("Unfinished executions of one trigger in one shard"),
  maxBacklogBytes: size.prefault("1GB").describe("Payloads of one trigger's unfinished executions in one shard"),
  maxSyncDelay: duration.prefault("3s").describe("Wait for a worker past which a crowded sync route refuses calls"),
  maxBuffered: size.prefault("256MB").describe("Bodies that one gateway, or payloads that one worker, holds in memory"),
  maxJournal: size.prefault("512MB").describe("Records of one shard that history has not stored yet"),
  maxQueryTime: duration.prefault("10s").describe("Longest that one history or lineage query may run"),
  maxQueryMemory: size.prefault("1GB").describe("Memory that one such query may use"),
  retention: duration.prefault("30d").describe("How long executions and their logs are kept"),
});
export type Limits = z.output<typeof limits>;
