import { z } from "zod";
import { failure } from "../../shared/agents/error.ts";
import type { Outcome } from "../../shared/model/execution.ts";
import type { Limits } from "../../shared/model/limits.ts";
import { name } from "../../shared/model/name.ts";
import { createPostPayload } from "../../shared/model/payload.ts";
import { dataOf } from "../../shared/model/reply.ts";
import { settingName } from "../../shared/model/setting-name.ts";
import { duration, formatSize } from "../../shared/model/units.ts";
import type { Entry } from "../../shared/queue/entry.ts";
import { directPlanOf } from "../../shared/queue/plan.ts";
import { applyNote, type Note } from "../../shared/queue/progress.ts";
import { digestOf } from "./events.ts";
import { createOffspring, offspringRefusal, packOffspring } from "./offspring.ts";
import type { HeldTask } from "./parts.ts";

const CHILDREN_IN_A_STEP = 500;
const LONGEST_DELAY_MS = 365 * 86_400_000;

export const invocation = z.object({
  process: name,
  payloads: z.array(z.string()),
  wait: z.boolean().default(false),
  delay: z
    .preprocess((given) => (typeof given === "number" ? `${Math.ceil(given)}ms` : given), duration)
    .pipe(z.number().max(LONGEST_DELAY_MS, "at most 365d"))
    .default(0),
});

const overLimit = (limit: keyof Limits, reason: string): Error => failure("LIMIT", `${reason} (${settingName(limit)})`);

/** The host side of ProcessAgent, for one run of a task. Like an event, a child is known by content and occurrence. */
export class Children {
  readonly #task: HeldTask;
  readonly #occurrences = new Map<string, number>();
  readonly #stops = new Set<() => void>();
  #count = 0;

  constructor(task: HeldTask) {
    this.#task = task;
  }

  /** Gives the children's ids once they are safe on disk. If a limit forbids one of them, none is started. */
  async start({ process, payloads, wait, delay }: z.output<typeof invocation>): Promise<string[]> {
    const { held, position } = this.#task;
    const { settings, queue } = held.worker;
    const plan = directPlanOf(held.release, "Invoke", process);
    const refusal = offspringRefusal(this.#task, plan);
    if (refusal) {
      queue.countRefusal(refusal);
      throw failure("LIMIT", refusal.message);
    }
    if (this.#count + payloads.length > settings.maxChildren) {
      throw overLimit("maxChildren", `a task may start ${settings.maxChildren} executions`);
    }
    if (payloads.some((json) => Buffer.byteLength(json) > settings.maxBody)) {
      throw overLimit("maxBody", `a payload may have ${formatSize(settings.maxBody)}`);
    }
    this.#count += payloads.length;

    const ids: string[] = [];
    let committed = Promise.resolve(true);
    for (let from = 0; from < payloads.length; from += CHILDREN_IN_A_STEP) {
      const entries: Entry[] = [];
      const note: Note = { type: "children", task: position, children: [] };
      for (const json of payloads.slice(from, from + CHILDREN_IN_A_STEP)) {
        const digest = digestOf(process, json);
        const occurrence = this.#occurrences.get(digest) ?? 0;
        this.#occurrences.set(digest, occurrence + 1);
        let id = held.progress.tasks[position]?.children?.get(digest)?.[occurrence];
        if (!id) {
          const entry = createOffspring(this.#task, plan, createPostPayload(Buffer.from(json)), wait);
          id = entry.execution.id;
          entries.push(entry);
          note.children.push([digest, id]);
          if (wait) queue.working.outcomes.expect(id);
        }
        ids.push(id);
      }
      applyNote(held.progress, note);
      const jobs = packOffspring(this.#task, plan, entries, delay);
      committed = held.batch.commit({ entry: held.entry, notes: [note], jobs });
    }
    if (!(await committed)) throw failure("ABORTED", "another worker has taken this task over");
    return ids;
  }

  /** The JSON text of `{executionId, status, data}` for each, once all have ended. */
  gather(ids: string[]): Promise<string> {
    const { settings, queue } = this.#task.held.worker;
    const { promise, resolve, reject } = Promise.withResolvers<string>();
    const replies = new Array<string>(ids.length);
    let missing = ids.length;
    let bytes = 0;
    const collect = (outcome: Outcome, index: number): void => {
      const reply = `{"executionId":"${outcome.execution.id}","status":"${outcome.status}","data":${dataOf(outcome)}}`;
      bytes += reply.length;
      if (bytes > settings.maxAgentReply) {
        reject(overLimit("maxAgentReply", `the children's results exceed ${formatSize(settings.maxAgentReply)}`));
        return;
      }
      replies[index] = reply;
      if (--missing === 0) resolve(`[${replies.join()}]`);
    };
    if (missing === 0) resolve("[]");

    const watches = ids.map((id, index) => queue.working.outcomes.watch(id, (outcome) => collect(outcome, index)));
    const stop = (): void => reject(failure("ABORTED", "the task ended first"));
    this.#stops.add(stop);
    return promise.finally(() => {
      this.#stops.delete(stop);
      for (const unwatch of watches) unwatch();
    });
  }

  close(): void {
    for (const stop of this.#stops) stop();
  }
}
