export interface SuiteOptions {
  /** A short run, to see that things work or to tune against. Its figures are not for publishing. */
  quick: boolean;
  /** Leave the peers and baselines out. */
  productOnly: boolean;
  /** What followed the suite's name as `NAME:a,b`: the rows or peers to run. Empty means all. */
  only: string[];
}

/** Each `load-tests/NAME/bench.ts` exports one as `run`. It prints its figures, and throws if a result was wrong. */
export type Suite = (options: SuiteOptions) => Promise<void>;
