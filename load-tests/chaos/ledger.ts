/** What the caller of one piece of work was told. */
export type Answer =
  /** It must run once. */
  | { kind: "accepted"; executionId?: string }
  /** The reply was lost or said that the outcome is unknown: it may run once or not at all. */
  | { kind: "unknown" }
  /** It must not run. */
  | { kind: "refused" };

/** What history holds for a piece of work, found by the events that its logic emits. */
export interface Trace {
  executionId: string;
  /** The label of each event. */
  labels: string[];
  isRight: boolean;
}

export const FAULT_KINDS = ["lost", "doubled", "wrong", "unasked"] as const;
export type FaultKind = (typeof FAULT_KINDS)[number];

/** The record that a chaos run keeps for itself, apart from the product, of one source's work. */
export class Ledger {
  /** The answer for each item, whose name is its position. */
  readonly answers: Answer[] = [];
  readonly findings: Record<FaultKind, string[]> = { lost: [], doubled: [], wrong: [], unasked: [] };
  accepted = 0;

  /** Gives a new item. Until `record` says otherwise, its outcome is unknown. */
  open(): number {
    return this.answers.push({ kind: "unknown" }) - 1;
  }

  record(item: number, answer: Answer): void {
    const earlier = this.answers[item];
    if (earlier?.kind === "accepted") {
      if (answer.kind === "accepted" && answer.executionId !== earlier.executionId) {
        this.findings.doubled.push(`item ${item} was accepted as ${earlier.executionId} and as ${answer.executionId}`);
      }
      return;
    }
    this.answers[item] = answer;
    if (answer.kind === "accepted") this.accepted++;
  }

  /** Compares every answer with what history holds. Each item that ran must have exactly the events in `labels`. */
  settle(traces: Map<number, Trace[]>, labels: string[]): void {
    const { lost, doubled, wrong, unasked } = this.findings;
    for (const item of traces.keys()) if (!this.answers[item]) unasked.push(`item ${item} was never sent`);
    for (const [item, answer] of this.answers.entries()) {
      const [trace, ...further] = traces.get(item) ?? [];
      const expectedId = answer.kind === "accepted" ? answer.executionId : undefined;
      const name = `item ${item} (${trace?.executionId ?? expectedId})`;
      if (!trace) {
        if (answer.kind === "accepted") lost.push(`${name} was accepted, and left no event`);
        continue;
      }
      if (answer.kind === "refused") unasked.push(`${name} was refused, and ran`);
      if (further.length > 0) doubled.push(`${name} also ran as ${further.map((each) => each.executionId)}`);
      else if (expectedId && expectedId !== trace.executionId) wrong.push(`${name} was accepted as ${expectedId}`);
      if (!trace.isRight) wrong.push(`${name} computed a wrong answer`);
      for (const label of labels) {
        const count = trace.labels.filter((each) => each === label).length;
        if (count !== 1) (count === 0 ? lost : doubled).push(`${name} has ${count} ${label} events`);
      }
    }
  }
}
