// How the triggers service tells everyone else how its triggers are doing.
import { unitKey } from "../redis/keys.ts";
import type { RedisStore } from "../redis/store.ts";
import { stateKeys } from "./state.ts";

/** Hash: each replica's `Report`, by its instance id. */
export const REPORTS_KEY = unitKey("trigger-reports");
export const REPORT_MS = 2_500;
const STALE_MS = 4 * REPORT_MS;

/** From best to worst. */
const HEALTHS = ["healthy", "starting", "waiting", "failing", "down"] as const;

export interface Condition {
  health: (typeof HEALTHS)[number];
  reason?: string;
}

export interface Report {
  at: number;
  /** By trigger id, only those that are not healthy. */
  conditions: Record<string, Condition>;
}

/** What outlasts a replica. */
export interface HealthRecord {
  lastFiring?: { at: number; executionId: string };
  lastError?: { at: number; message: string };
  lag?: number;
  /** Ticks that were skipped for overlap. */
  skipped?: number;
}

/** Ticks that started nothing: one that found the last still running, or those missed from `at` to `until`. */
export type Skip = { reason: "overlap"; at: number } | { reason: "missed"; at: number; until: number };

/** Gives each trigger's worst condition among the replicas that are alive. */
export async function readConditions({ client }: RedisStore): Promise<(triggerId: string) => Condition> {
  const reports: Report[] = [];
  for (const [replica, text] of Object.entries(await client.hgetall(REPORTS_KEY))) {
    const report: Report = JSON.parse(text);
    if (Date.now() - report.at < STALE_MS) reports.push(report);
    else await client.hdel(REPORTS_KEY, replica);
  }
  return (triggerId) =>
    reports
      .map(({ conditions }): Condition => conditions[triggerId] ?? { health: "healthy" })
      .sort((a, b) => HEALTHS.indexOf(b.health) - HEALTHS.indexOf(a.health))[0] ?? {
      health: "down",
      reason: "No triggers service is running; start one with `logicrail serve triggers`",
    };
}

export async function readRecord({ client }: RedisStore, triggerId: string): Promise<HealthRecord & { skips: Skip[] }> {
  const keys = stateKeys(triggerId);
  const [fields, skips] = await Promise.all([client.hgetall(keys.health), client.lrange(keys.skips, 0, -1)]);
  const record = Object.fromEntries(Object.entries(fields).map(([name, json]) => [name, JSON.parse(json)]));
  return { ...record, skips: skips.map((json) => JSON.parse(json)) };
}
