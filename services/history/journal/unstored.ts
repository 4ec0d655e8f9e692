// What the journal holds and ClickHouse may not, in outline. A query must see all of it, but storing a batch costs far
// more than most queries do, and makes small parts. So a query has it stored first only if some of it concerns it.
import { readEntry } from "../../../shared/journal/record.ts";
import { AUTOMATIC_LABELS, processNode } from "../../../shared/lineage/nodes.ts";
import { AUTOMATIC_EVENT_TYPE } from "../../../shared/model/event.ts";
import type { ExecutionStatus, Plan } from "../../../shared/model/execution.ts";
import type { JournalStream } from "./stream.ts";

/** With more than this in a shard, storing it is due anyway. */
const MAX_BYTES = 4 * 2 ** 20;

export type UnstoredEdge = Record<"project" | "label" | "source" | "target" | "type" | "executionId", string>;

export interface UnstoredExecution {
  id: string;
  plan: Plan;
  status: ExecutionStatus;
}

/** One journal entry. Its edges include those from what started each execution. */
export interface Outline {
  executions: UnstoredExecution[];
  edges: UnstoredEdge[];
}

/** Whether an entry could change a query's answer. It may say so needlessly, but never deny it wrongly. */
export type Concern = (entry: Outline) => boolean;

export interface Unstored {
  serial: number;
  entries: Outline[];
}

function outlineOf(data: Buffer): Outline | undefined {
  const [format, planTexts, , finished, emitted] = readEntry(data);
  if (format !== 1) return undefined;
  const plans = planTexts.map((text): Plan => JSON.parse(text));
  const outline: Outline = { executions: [], edges: [] };
  for (const [project, executionId, , , events] of emitted) {
    for (const [label, source, target, , type] of events) {
      outline.edges.push({ project, label, source, target, type, executionId });
    }
  }
  for (const [id, position, , , status, links] of finished) {
    const plan = plans[position] as Plan;
    const { project, tasks } = plan;
    const source = links.source ?? plan.source;
    outline.executions.push({ id, plan, status });
    if (!source) continue;
    for (const { process } of tasks) {
      const target = processNode(project, process.name);
      const label = AUTOMATIC_LABELS.trigger;
      outline.edges.push({ project, label, source, target, type: AUTOMATIC_EVENT_TYPE, executionId: id });
    }
  }
  return outline;
}

/** Each call gives all that waits at some moment after it; undefined if that is too much, or cannot be read. */
export function watchUnstored(stream: JournalStream): () => Promise<Unstored | undefined> {
  let known: { id: string; outline: Outline | undefined }[] = [];

  async function look(): Promise<Unstored | undefined> {
    const peeked = await stream.peek({ after: known.at(-1)?.id, maxBytes: MAX_BYTES });
    const oldest = known.findIndex(({ id }) => id === peeked?.oldestId);
    known = oldest < 0 ? [] : known.slice(oldest);
    if (!peeked) return undefined;
    for (const { id, data } of peeked.entries) known.push({ id, outline: outlineOf(data) });
    // After a failover, the journal may begin before what was known of it.
    if ((known[0]?.id ?? "") !== peeked.oldestId) {
      known = [];
      return undefined;
    }
    const entries = known.map(({ outline }) => outline);
    return entries.every((outline) => outline !== undefined) ? { serial: peeked.serial, entries } : undefined;
  }

  // Callers that arrive during one look share the next.
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<Unstored | undefined> | undefined;
  return () => {
    next ??= running.then(() => {
      next = undefined;
      const looking = look();
      running = looking.catch(() => {});
      return looking;
    });
    return next;
  };
}
