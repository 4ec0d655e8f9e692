import { Problem } from "../../../shared/model/problem.ts";

const MAX_WAITING = 10_000;

export interface Pool<Member> {
  /** Runs `work` with a member that nothing else is using, in order of arrival. */
  use<Result>(work: (member: Member) => Promise<Result>): Promise<Result>;
}

/** Members are made when they are first needed. */
export function createPool<Member>(size: number, create: () => Promise<Member>): Pool<Member> {
  const idle: Member[] = [];
  const waiting: (() => void)[] = [];
  let free = size;

  return {
    async use(work) {
      if (waiting.length >= MAX_WAITING) {
        throw new Problem(503, `${MAX_WAITING} queries are already waiting for history. Try again.`, { retryAfter: 1 });
      }
      if (free > 0) free--;
      else await new Promise<void>((resolve) => waiting.push(resolve));
      try {
        const member = idle.pop() ?? (await create());
        return await work(member).finally(() => idle.push(member));
      } finally {
        const next = waiting.shift();
        if (next) next();
        else free++;
      }
    },
  };
}
