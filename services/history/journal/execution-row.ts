import type { FinishedExecution } from "../../../shared/journal/record.ts";
import type { Execution, LogicRun, Plan, Task, TaskError } from "../../../shared/model/execution.ts";
import { escapeText, quote } from "../clickhouse/sql.ts";

export const EXECUTION_COLUMNS = [
  ...["deadline", "id", "serial", "created_at", "completed_at", "status", "plan", "project", "trigger", "processes"],
  ...["source", "key", "parent_id", "replay_of", "task_statuses", "task_durations", "task_errors", "retried_errors"],
  ...["log_tasks", "log_logics", "log_levels", "log_times", "log_messages", "log_is_json"],
  ...["detail", "payload_kind", "payload_fields", "payload_base64"],
];

/**
 * The `detail` column: all that no other column holds exactly. Log lines have their own columns, in the order of the
 * tasks, attempts and logic, so here each logic has only their number.
 */
export type Detail = [Omit<Execution, "id" | "plan">, ...WithLogCounts[]];
type WithLogCounts = Omit<Task, "attempts"> & {
  attempts: (Omit<Task["attempts"][number], "logics"> & { logics: (Omit<LogicRun, "logs"> & { logs: number })[] })[];
};

/** JSON holds no raw control character, so only its backslashes need escaping. */
const jsonField = (value: unknown): string => JSON.stringify(value).replaceAll("\\", "\\\\");

export const describeError = (error: TaskError | undefined): string => (error ? `${error.name}: ${error.message}` : "");

/** One value that is not a whole number would make ClickHouse refuse its whole batch, again and again. */
export const whole = (value: number): number => (Number.isFinite(value) ? Math.trunc(value) : 0);

const planFields = new WeakMap<Plan, string>();

function fieldsOf(plan: Plan): string {
  let fields = planFields.get(plan);
  if (fields === undefined) {
    const processes = plan.tasks.map(({ process }) => quote(process.name));
    fields = `${jsonField(plan)}\t${escapeText(plan.project)}\t${escapeText(plan.trigger.name)}\t[${processes}]`;
    planFields.set(plan, fields);
  }
  return fields;
}

/** The tab-separated row of an execution. It takes the log lines out of `finished`. */
export function executionRow(finished: FinishedExecution, serial: number): string {
  const { tasks, payload } = finished;
  const { id, plan, ...execution } = finished.execution;
  // Lists are built as text, since this runs for every execution and arrays would only be joined.
  let statuses = "";
  let durations = "";
  let errors = "";
  let retried = "";
  let positions = "";
  let logics = "";
  let levels = "";
  let times = "";
  let messages = "";
  let flags = "";

  for (let position = 0; position < tasks.length; position++) {
    const { status, error, attempts } = tasks[position] as Task;
    let durationMs = 0;
    for (const attempt of attempts) {
      durationMs += attempt.durationMs;
      if (attempt.error && attempt !== attempts.at(-1)) {
        retried += `${retried && ","}${quote(describeError(attempt.error))}`;
      }
      for (const logic of attempt.logics) {
        for (const line of logic.logs) {
          const comma = positions && ",";
          positions += `${comma}${position}`;
          logics += `${comma}${quote(logic.name)}`;
          levels += `${comma}${quote(line.level)}`;
          times += `${comma}${whole(line.timestamp)}`;
          messages += `${comma}${quote(line.message)}`;
          flags += `${comma}${line.json ? 1 : 0}`;
        }
        (logic as { logs: unknown }).logs = logic.logs.length;
      }
    }
    const comma = statuses && ",";
    statuses += `${comma}'${status}'`;
    durations += `${comma}${durationMs}`;
    errors += `${comma}${quote(describeError(error))}`;
  }

  const { createdAt, source = plan.source ?? "", key = "", parentId = "", replayOf = "" } = execution;
  const data = Buffer.from(payload.data.buffer, payload.data.byteOffset, payload.data.length).toString("base64");
  return (
    `\t${id}\t${serial}\t${whole(createdAt)}\t${whole(finished.completedAt)}\t${finished.status}\t${fieldsOf(plan)}` +
    `\t${escapeText(source)}\t${escapeText(key)}\t${parentId}\t${replayOf}` +
    `\t[${statuses}]\t[${durations}]\t[${errors}]\t[${retried}]` +
    `\t[${positions}]\t[${logics}]\t[${levels}]\t[${times}]\t[${messages}]\t[${flags}]` +
    `\t${jsonField([execution, ...tasks])}\t${payload.kind}\t${escapeText(payload.fields)}\t${data}\n`
  );
}
