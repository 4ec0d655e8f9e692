export interface Lazy<Value> {
  get(): Promise<Value>;
  /** Runs `close` if the value was ever made. */
  close(close: (value: Value) => unknown): Promise<void>;
}

/** A driver is loaded by the first call that needs it, and not when a configuration is checked. */
export function lazily<Value>(make: () => Promise<Value>): Lazy<Value> {
  let made: Promise<Value> | undefined;
  return {
    get() {
      made ??= make();
      return made;
    },
    async close(close) {
      await made?.then(close, () => {});
    },
  };
}
