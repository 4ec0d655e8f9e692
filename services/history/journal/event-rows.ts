import { AUTOMATIC_EVENT_TYPE, type EmittedEvent, type EventOrigin } from "../../../shared/model/event.ts";
import { escapeText } from "../clickhouse/sql.ts";
import { whole } from "./execution-row.ts";

export const EVENT_COLUMNS = [
  ...["deadline", "keyed_by", "key", "project", "automatic", "timestamp", "serial", "label", "source", "target"],
  ...["type", "meta", "sequence", "execution_id", "task", "emitter"],
];

/** The inverse of `taskIdOf`. */
export const positionOf = (taskId: string): number => Number.parseInt(taskId.slice(15, 18), 16);

/** An event's three tab-separated rows. */
export function eventRows(origin: EventOrigin, event: EmittedEvent, serial: number): string {
  const { process } = origin;
  const { logic } = event;
  const label = escapeText(event.label);
  const source = escapeText(event.source);
  const target = escapeText(event.target);
  const emitter = JSON.stringify([process.id, process.name, process.revision, logic.id, logic.name, logic.revision]);
  const rest =
    `\t${escapeText(origin.project)}\t${event.type === AUTOMATIC_EVENT_TYPE ? 1 : 0}\t${whole(event.timestamp)}` +
    `\t${serial}\t${label}\t${source}\t${target}\t${escapeText(event.type)}\t${escapeText(event.meta)}` +
    `\t${event.sequence}\t${origin.executionId}\t${positionOf(origin.taskId)}\t${escapeText(emitter)}\n`;
  return `\tlabel\t${label}${rest}\tsource\t${source}${rest}\ttarget\t${target}${rest}`;
}

/** The row by which a later writer can tell that an insert into `events` was stored. */
export const eventsReceipt = (receipt: string): string =>
  `\tlabel\t${receipt}\t\t0\t0\t0\t\t\t\t\t\t0\t00000000-0000-0000-0000-000000000000\t0\t\n`;
