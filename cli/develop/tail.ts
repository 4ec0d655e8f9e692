import type {
  ExecutionDetailReply,
  ExecutionSummaryReply,
} from "../../services/control/routes/history/execution-reply.ts";
import { Problem } from "../../shared/model/problem.ts";
import { type Api, path } from "../api.ts";
import { follow } from "../commands/history/follow.ts";
import { milliseconds, shortened, styleOf } from "../commands/history/format.ts";
import { json, paint, remark, safe, safeLines } from "../output.ts";

/** Of more than this in one poll, the failures come first. */
const MOST_AT_ONCE = 20;

export function describeExecution({ id, status, trigger, durationMs, tasks }: ExecutionDetailReply): string {
  const taskLines = ({ process, status, result, error, attempts }: (typeof tasks)[number]): string[] => [
    ...(tasks.length > 1 ? [`${paint("bold", process)}: ${paint(styleOf(status), status)}`] : []),
    ...attempts
      .flatMap(({ logics }) => logics.flatMap(({ logs }) => logs))
      .map(({ level, message }) => `${paint(styleOf(level), level.padEnd(5))} ${safe(shortened(message, 2000))}`),
    ...(error ? safeLines(error.stack || `${error.name}: ${error.message}`).split("\n") : []),
    ...(result === null ? [] : [`${paint("dim", "result")} ${shortened(json(result, 0), 300)}`]),
  ];
  const head = `${paint(styleOf(status), status)} ${safe(trigger.name)} in ${milliseconds(durationMs)} ${paint("dim", id)}`;
  return [head, ...tasks.flatMap(taskLines).map((line) => `  ${line}`)].join("\n");
}

/** Resolves once it listens, to a function that gives `show` each execution of the project that ends from then on. */
export async function tailProject(
  api: Api,
  project: string,
  show: (execution: ExecutionDetailReply) => void,
): Promise<() => Promise<void>> {
  const batches = follow<ExecutionSummaryReply>(api, "/executions", { project });
  await batches.next();
  return async () => {
    for await (const batch of batches) {
      const failuresFirst = batch.toSorted((a, b) => Number(a.status === "success") - Number(b.status === "success"));
      const chosen = new Set(failuresFirst.slice(0, MOST_AT_ONCE));
      for (const { id } of batch.filter((each) => chosen.has(each))) {
        await api.get<ExecutionDetailReply>(path`/executions/${id}`).then(show, (error) => {
          if (!(error instanceof Problem)) throw error;
          remark(`${id} ended, but cannot be shown: ${error.message}`);
        });
      }
      if (batch.length > chosen.size)
        remark(`… and ${batch.length - chosen.size} more; \`logicrail executions list\` has them`);
    }
  };
}
