import type { Consumer } from "../../../shared/kafka/consumer.ts";
import type { Firing } from "../firing.ts";
import type { Window } from "./window.ts";

const GATHER_MS = 100;

/** Commits how far the windows have got, one request at a time. */
export interface Commits {
  soon(): void;
  /** Resolves once no commit is under way. */
  settled(): Promise<void>;
  /** Commits once more, and never again. */
  finish(): Promise<void>;
}

export function createCommits(parts: {
  windows(): Map<number, Window>;
  commit: Consumer["commit"];
  passed: Firing["passed"];
}): Commits {
  const stored = new WeakMap<Window, number>();
  let last: Promise<void> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  let isFinished = false;

  async function commit(): Promise<void> {
    const moved = [...parts.windows()]
      .map(([partition, window]) => ({ partition, window, offset: window.offset, count: window.passed }))
      .filter(({ window, offset }) => offset !== stored.get(window));
    if (moved.length === 0) return;
    await parts.commit(new Map(moved.map(({ partition, offset }) => [partition, offset])));
    for (const { window, offset } of moved) stored.set(window, offset);
    await parts.passed(moved.flatMap(({ window, count }) => window.committed(count)));
  }

  function soon(): void {
    if (timer || isFinished) return;
    timer = setTimeout(() => {
      last = last.then(() => {
        timer = undefined;
        // A commit fails during a rebalance, for instance. A failure that lasts also stops the consumer, which reports it.
        return commit().catch(soon);
      });
    }, GATHER_MS);
  }

  return {
    soon,
    settled: () => last,
    finish() {
      isFinished = true;
      clearTimeout(timer);
      return last.then(commit).catch(() => {});
    },
  };
}
