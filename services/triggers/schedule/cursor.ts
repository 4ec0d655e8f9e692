import type { RedisStore, Script } from "../../../shared/redis/store.ts";
import type { Skip } from "../../../shared/triggers/health.ts";
import { stateKeys } from "../../../shared/triggers/state.ts";

export interface Position {
  /** The last tick that has been decided on. */
  tick: number;
  /** That tick is to run, and may not have been submitted yet. */
  isPending?: boolean;
  /** The schedule's latest execution. */
  executionId?: string;
}

/** How far a schedule has got. Replicas share it, and the first to move it decides for all. */
export interface Cursor {
  readonly position: Position;
  /** False if another replica had moved it. Either way `position` is then up to date. */
  move(to: Position, skip?: Skip): Promise<boolean>;
}

const scripts = new WeakMap<RedisStore, Script>();

export async function openCursor(redis: RedisStore, triggerId: string): Promise<Cursor> {
  const advance = scripts.get(redis) ?? redis.script(new URL("advance.lua", import.meta.url));
  scripts.set(redis, advance);
  const { state, health, skips } = stateKeys(triggerId);
  let text = (await redis.client.hget(state, "cursor")) ?? "";
  return {
    get position() {
      return text ? JSON.parse(text) : { tick: 0 };
    },
    async move(to, skip) {
      const args = [text, JSON.stringify(to), ...(skip ? [JSON.stringify(skip)] : [])];
      const [moved, current] = await advance<[number, Buffer]>([state, health, skips], args);
      text = current.toString();
      return moved === 1;
    },
  };
}
