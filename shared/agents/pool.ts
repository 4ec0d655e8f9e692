import { createWaitingLine } from "./waiting-line.ts";

// The drivers' own pools cannot forget a waiter whose task has ended, and half of the drivers have none.

const IDLE_MS = 30_000;

export interface Pooled {
  isUsable(): boolean;
  /** Resolves once the server no longer works for it. Never rejects. */
  close(): void | Promise<void>;
}

export interface Pool<Member> {
  /** Waiters are served in order. */
  take(signal: AbortSignal): Promise<Member>;
  /** A member that is no longer usable is closed, and makes room for a new one. */
  give(member: Member): void;
  close(): Promise<void>;
}

export function createPool<Member extends Pooled>(size: number, open: () => Promise<Member>): Pool<Member> {
  const line = createWaitingLine<Member>();
  const members = new Set<Member>();
  /** The most recently used is last and is taken first, so that the others can age out. */
  const idle: { member: Member; since: number }[] = [];
  let opening = 0;
  let sweeper: NodeJS.Timeout | undefined;
  let isClosed = false;

  async function drop(member: Member): Promise<void> {
    await member.close();
    members.delete(member);
    grow();
  }

  function grow(): void {
    while (!isClosed && opening < line.length && members.size + opening < size) {
      opening++;
      open().then(
        (member) => {
          opening--;
          members.add(member);
          give(member);
        },
        (error) => {
          opening--;
          line.next()?.reject(error);
          grow();
        },
      );
    }
  }

  function sweep(): void {
    while (idle[0] && idle[0].since <= Date.now() - IDLE_MS) void drop(idle.shift()?.member as Member);
    sweeper = idle.length > 0 ? setTimeout(sweep, IDLE_MS / 2).unref() : undefined;
  }

  function give(member: Member): void {
    if (isClosed || !member.isUsable()) return void drop(member);
    const waiter = line.next();
    if (waiter) return void waiter.resolve(member);
    idle.push({ member, since: Date.now() });
    sweeper ??= setTimeout(sweep, IDLE_MS).unref();
  }

  return {
    take(signal) {
      for (let last = idle.pop(); last; last = idle.pop()) {
        if (last.member.isUsable()) return Promise.resolve(last.member);
        void drop(last.member);
      }
      const member = line.join(signal);
      grow();
      return member;
    },
    give,
    async close() {
      isClosed = true;
      clearTimeout(sweeper);
      await Promise.all(Array.from(members, drop));
    },
  };
}

/** Runs `work` on a member. An abort closes the member, which is the only way to stop some protocols. */
export async function withMember<Member extends Pooled, Value>(
  pool: Pool<Member>,
  signal: AbortSignal,
  work: (member: Member) => Promise<Value>,
): Promise<Value> {
  const member = await pool.take(signal);
  const close = (): void => void member.close();
  signal.addEventListener("abort", close);
  try {
    signal.throwIfAborted();
    return await work(member);
  } finally {
    signal.removeEventListener("abort", close);
    pool.give(member);
  }
}
