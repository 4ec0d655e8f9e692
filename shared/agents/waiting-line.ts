export interface WaitingLine<Value> {
  readonly length: number;
  /** Rejects, and leaves the line, when `signal` is aborted. */
  join(signal: AbortSignal): Promise<Value>;
  /** Removes whoever has waited longest. */
  next(): Pick<PromiseWithResolvers<Value>, "resolve" | "reject"> | undefined;
}

export function createWaitingLine<Value>(): WaitingLine<Value> {
  const waiters = new Set<PromiseWithResolvers<Value> & { signal: AbortSignal; leave(): void }>();
  return {
    get length() {
      return waiters.size;
    },
    join(signal) {
      if (signal.aborted) return Promise.reject(signal.reason);
      const { promise, resolve, reject } = Promise.withResolvers<Value>();
      const leave = (): void => {
        waiters.delete(waiter);
        reject(signal.reason);
      };
      const waiter = { promise, resolve, reject, signal, leave };
      signal.addEventListener("abort", leave);
      waiters.add(waiter);
      return promise;
    },
    next() {
      const [first] = waiters;
      if (first) waiters.delete(first);
      first?.signal.removeEventListener("abort", first.leave);
      return first;
    },
  };
}
