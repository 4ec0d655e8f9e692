import { randomUUID } from "node:crypto";
import type { AuditEntry } from "../../../shared/api/access.ts";
import type { List } from "../../../shared/api/list.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import { Problem } from "../../../shared/model/problem.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";

const STRETCH = 1000;

interface AuditQuery {
  /** Undefined means all entries, also those of no project. */
  projects?: string[];
  actor?: string;
  action?: string;
  from?: number;
  to?: number;
  limit: number;
  cursor?: string;
}

type NewEntry = Omit<AuditEntry, "id" | "at">;

export interface AuditLog {
  record(entry: NewEntry): Promise<void>;
  /**
   * Records an action unless it is refused. `entryOf` is asked before the action too, and that entry is stored first, so
   * that no crash can leave an action without one.
   */
  around<Result>(entryOf: () => NewEntry, act: () => Promise<Result>): Promise<Result>;
  /** Records the actions that were begun and never ended. One that another process is still at gets a second entry. */
  recover(): Promise<void>;
  list(query: AuditQuery): Promise<List<AuditEntry>>;
}

function entryOf([id, [, project, , actor = "", , action = "", , rest = "{}"]]: [string, string[]]): AuditEntry {
  return {
    id,
    at: new Date(Number.parseInt(id, 10)).toISOString(),
    actor,
    action,
    project: project || undefined,
    ...JSON.parse(rest),
  };
}

export function openAuditLog({ redis, log }: ServiceContext): AuditLog {
  const { client } = redis;
  const scan = redis.script(new URL("./audit.lua", import.meta.url));

  async function matchingIds({ projects, actor, action, from = 0, to }: AuditQuery): Promise<string[]> {
    const filter = JSON.stringify({ projects, actor, action });
    const ids: string[] = [];
    for (let newest = to === undefined ? "+" : String(to); newest; ) {
      const [last, found] = await scan<[Buffer | null, Buffer]>([KEYS.audit], [newest, from, STRETCH, filter]);
      if (found.length > 0) ids.push(...String(found).split(" "));
      newest = last ? `(${last}` : "";
    }
    return ids;
  }

  async function read(query: AuditQuery): Promise<[entries: [string, string[]][], total: number]> {
    const { limit, cursor, ...filters } = query;
    if (Object.values(filters).every((each) => each === undefined)) {
      return Promise.all([
        client.xrevrange(KEYS.audit, cursor ? `(${cursor}` : "+", "-", "COUNT", limit + 1),
        client.xlen(KEYS.audit),
      ]);
    }
    const ids = await matchingIds(query);
    const start = ids.indexOf(cursor ?? "") + 1;
    const entries = await Promise.all(
      ids.slice(start, start + limit + 1).map((id) => client.xrange(KEYS.audit, id, id)),
    );
    return [entries.flat(), ids.length];
  }

  async function record(entry: NewEntry, begun = ""): Promise<void> {
    log.info({ audit: entry }, "Audited");
    const { project = "", actor, action, ...rest } = entry;
    const fields = { project, actor, action, rest: JSON.stringify(rest) };
    await Promise.all([
      client.xadd(KEYS.audit, "*", ...Object.entries(fields).flat()),
      client.hdel(KEYS.auditBegun, begun),
    ]);
  }

  const unknown = (entry: NewEntry): NewEntry => ({ ...entry, details: { ...entry.details, outcome: "unknown" } });

  return {
    record,
    async around(entryOf, act) {
      const id = randomUUID();
      await client.hset(KEYS.auditBegun, id, JSON.stringify({ ...entryOf(), details: { begunAt: new Date() } }));
      const result = await act().catch(async (error) => {
        const wasRefused = error instanceof Problem && error.status < 502;
        await (wasRefused ? client.hdel(KEYS.auditBegun, id) : record(unknown(entryOf()), id)).catch(() => {});
        throw error;
      });
      await record(entryOf(), id);
      return result;
    },
    async recover() {
      for (const [id, stored] of Object.entries(await client.hgetall(KEYS.auditBegun)))
        await record(unknown(JSON.parse(stored)), id);
    },
    async list(query) {
      const [entries, total] = await read(query);
      const items = entries.slice(0, query.limit).map(entryOf);
      return { items, total, next: entries.length > query.limit ? (items.at(-1)?.id ?? null) : null };
    },
  };
}
