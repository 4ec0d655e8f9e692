import type { FinishedExecution } from "../../../shared/journal/record.ts";
import type { Execution, LogicRun, Plan, Task, TaskError } from "../../../shared/model/execution.ts";
import { type Block, encodeAll, Floats, Integers, Lists, Names, Texts } from "../clickhouse/native.ts";
import { type Sql, sql } from "../clickhouse/sql.ts";
import type { Rows } from "./rows.ts";

/**
 * The `detail` column: all that no other column holds exactly. Log lines have their own columns, in the order of the
 * tasks, attempts and logic, so here each logic has only their number.
 */
export type Detail = [Omit<Execution, "id" | "plan">, ...WithLogCounts[]];
type WithLogCounts = Omit<Task, "attempts"> & {
  attempts: (Omit<Task["attempts"][number], "logics"> & { logics: (Omit<LogicRun, "logs"> & { logs: number })[] })[];
};

const describeError = (error: TaskError | undefined): string => (error ? `${error.name}: ${error.message}` : "");

const planTexts = new WeakMap<Plan, string>();

function textOf(plan: Plan): string {
  if (!planTexts.has(plan)) planTexts.set(plan, JSON.stringify(plan));
  return planTexts.get(plan) as string;
}

export class ExecutionRows implements Rows {
  readonly table = "executions";
  size = 0;
  #rows = 0;
  #firstId = "";
  readonly #columns = {
    id: new Texts(),
    serial: new Integers("UInt64"),
    created_at: new Integers("Int64"),
    completed_at: new Integers("Int64"),
    status: new Names(),
    plan: new Names(),
    project: new Names(),
    trigger: new Names(),
    source: new Texts(),
    key: new Texts(),
    parent_id: new Texts(),
    replay_of: new Texts(),
    detail: new Texts(),
    payload_kind: new Names(),
    payload_fields: new Texts(),
    payload_data: new Texts(),
  };
  readonly #lists = {
    processes: new Lists(new Names()),
    task_statuses: new Lists(new Names()),
    task_durations: new Lists(new Floats()),
    task_errors: new Lists(new Texts()),
    retried_errors: new Lists(new Texts()),
    log_tasks: new Lists(new Integers("UInt16")),
    log_logics: new Lists(new Names()),
    log_levels: new Lists(new Names()),
    log_times: new Lists(new Integers("Int64")),
    log_messages: new Lists(new Texts()),
    log_is_json: new Lists(new Integers("UInt8")),
  };
  readonly #everyList = Object.values(this.#lists);

  /** It takes the log lines out of `finished`. */
  add(finished: FinishedExecution, serial: number): void {
    const { tasks, payload } = finished;
    const { id, plan, ...execution } = finished.execution;
    for (const { process } of plan.tasks) this.#lists.processes.add(process.name);
    for (let position = 0; position < tasks.length; position++) this.#addTask(tasks[position] as Task, position);
    for (const list of this.#everyList) list.endRow();

    const detail = JSON.stringify([execution, ...tasks]);
    const columns = this.#columns;
    columns.id.add(id);
    columns.serial.add(serial);
    columns.created_at.add(execution.createdAt);
    columns.completed_at.add(finished.completedAt);
    columns.status.add(finished.status);
    columns.plan.add(textOf(plan));
    columns.project.add(plan.project);
    columns.trigger.add(plan.trigger.name);
    columns.source.add(execution.source ?? plan.source ?? "");
    columns.key.add(execution.key ?? "");
    columns.parent_id.add(execution.parentId ?? "");
    columns.replay_of.add(execution.replayOf ?? "");
    columns.detail.add(detail);
    columns.payload_kind.add(payload.kind);
    columns.payload_fields.add(payload.fields);
    columns.payload_data.add(payload.data);
    this.size += detail.length + payload.fields.length + payload.data.length;
    this.#firstId ||= id;
    this.#rows++;
  }

  #addTask({ status, error, attempts }: Task, position: number): void {
    const lists = this.#lists;
    let durationMs = 0;
    for (const attempt of attempts) {
      durationMs += attempt.durationMs;
      if (attempt.error && attempt !== attempts.at(-1)) lists.retried_errors.add(describeError(attempt.error));
      for (const logic of attempt.logics) {
        for (const { level, timestamp, message, json } of logic.logs) {
          lists.log_tasks.add(position);
          lists.log_logics.add(logic.name);
          lists.log_levels.add(level);
          lists.log_times.add(timestamp);
          lists.log_messages.add(message);
          lists.log_is_json.add(json ? 1 : 0);
          this.size += message.length;
        }
        (logic as { logs: unknown }).logs = logic.logs.length;
      }
    }
    lists.task_statuses.add(status);
    lists.task_durations.add(durationMs);
    lists.task_errors.add(describeError(error));
  }

  proof(): Sql {
    return sql`SELECT 1 FROM executions WHERE id = ${this.#firstId} LIMIT 1`;
  }

  block(): Block {
    return { rows: this.#rows, columns: encodeAll({ ...this.#columns, ...this.#lists }) };
  }
}
