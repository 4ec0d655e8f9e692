// Bundled into the logic under test, and used by the audit.

/** Differs for every item, so a result that reached the wrong execution is seen. */
export const answerOf = (item: number): string => (Math.imul(item + 1, 2_654_435_761) >>> 0).toString(36);
