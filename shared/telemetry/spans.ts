// The spans of an execution:
//
//   submit PROJECT/TRIGGER    from the caller's traceparent until the execution is accepted
//     queue PROJECT/TRIGGER   until a worker begins it
//     task PROJECT/PROCESS    each attempt; also the parent of the executions that it starts
//       logic NAME
//         AGENT CALL          the parent of what the agent sends

import {
  type Context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import type { Attempt, Plan } from "../model/execution.ts";
import { taskIdOf } from "../model/ids.ts";
import type { Payload } from "../model/payload.ts";
import type { TraceExport } from "./trace-export.ts";
import type { TraceHeaders, Tracing } from "./tracing.ts";

const LONGEST_TEXT = 1_000;
const SUBMIT_KINDS: Partial<Record<Plan["trigger"]["type"], SpanKind>> = {
  ApiRoute: SpanKind.SERVER,
  Subscriber: SpanKind.CONSUMER,
};
const CALL_KINDS: Record<string, SpanKind> = { kafka: SpanKind.PRODUCER, process: SpanKind.INTERNAL };

const propagator = new W3CTraceContextPropagator();
const contextOf = (headers: unknown): Context => propagator.extract(ROOT_CONTEXT, headers, defaultTextMapGetter);
const under = (span: Span): Context => trace.setSpan(ROOT_CONTEXT, span);

function headersOf(span: Span): TraceHeaders {
  const headers: TraceHeaders = {};
  propagator.inject(under(span), headers, defaultTextMapSetter);
  return headers;
}

const callerOf = ({ kind, fields }: Payload): Context =>
  kind !== "event" && fields.includes('"traceparent"') ? contextOf(JSON.parse(fields).headers) : ROOT_CONTEXT;

function finish(span: Span, error: string | undefined, endedAt?: number): void {
  if (error !== undefined) span.setStatus({ code: SpanStatusCode.ERROR, message: error.slice(0, LONGEST_TEXT) });
  span.end(endedAt);
}

/** The id that a logic's calls name as their parent, and the time that they took up. */
interface Calling {
  id: string;
  from: number;
  to: number;
}

export function createSpans({ tracer, reserveId, assignId }: TraceExport): Omit<Tracing, "close"> {
  /** An isolate reports only how long each logic ran, so they are laid end to end, each around its calls. */
  function recordLogics({ startedAt, logics }: Attempt, parent: Context, callings: Calling[]): void {
    let reached = startedAt;
    for (const [position, { name, revision, status, durationMs }] of logics.entries()) {
      if (status === "skipped") continue;
      const calling = callings[position];
      const startTime = calling ? Math.min(calling.from, Math.max(reached, calling.to - durationMs)) : reached;
      reached = Math.max(startTime + durationMs, calling?.to ?? 0);
      assignId(calling?.id);
      const attributes = { "logicrail.logic.revision": revision, "logicrail.status": status };
      const span = tracer.startSpan(`logic ${name}`, { startTime, attributes }, parent);
      finish(span, status === "success" || status === "handled" ? undefined : status, reached);
    }
  }

  return {
    traceSubmit: (submit) => async (submission) => {
      const { project, trigger } = submission.plan;
      const attributes = { "logicrail.project": project, "logicrail.trigger.type": trigger.type };
      const options = { kind: SUBMIT_KINDS[trigger.type], attributes };
      const span = tracer.startSpan(`submit ${project}/${trigger.name}`, options, callerOf(submission.payload));
      try {
        const receipt = await submit({ ...submission, trace: headersOf(span) });
        span.setAttributes({ "logicrail.execution.id": receipt.id, "logicrail.duplicate": receipt.duplicate }).end();
        return receipt;
      } catch (error) {
        finish(span, (error as Error).message);
        throw error;
      }
    },

    startAttempt({ id, plan, createdAt, trace: origin }, position, attempt) {
      const parent = contextOf(origin);
      const shared = { "logicrail.project": plan.project, "logicrail.execution.id": id };
      if (origin && position === 0 && attempt === 1) {
        const options = { startTime: Math.min(createdAt, Date.now()), attributes: shared };
        tracer.startSpan(`queue ${plan.project}/${plan.trigger.name}`, options, parent).end(Date.now());
      }
      const attributes = { ...shared, "logicrail.task.id": taskIdOf(id, position), "logicrail.attempt": attempt };
      const task = tracer.startSpan(
        `task ${plan.project}/${plan.tasks[position]?.process.name}`,
        { attributes },
        parent,
      );
      const callings: Calling[] = [];

      return {
        headers: headersOf(task),
        startCall(logic, type) {
          const startTime = Date.now();
          const calling = callings[logic] ?? { id: reserveId(), from: startTime, to: startTime };
          callings[logic] = calling;
          const caller = trace.setSpanContext(ROOT_CONTEXT, { ...task.spanContext(), spanId: calling.id });
          const span = tracer.startSpan("call", { kind: CALL_KINDS[type] ?? SpanKind.CLIENT, startTime }, caller);
          return {
            headers: headersOf(span),
            end({ agent, call, target, durationMs, error }) {
              calling.to = Math.max(calling.to, startTime + durationMs);
              span.updateName(`${agent} ${call}`.slice(0, LONGEST_TEXT));
              span.setAttribute("logicrail.target", target.slice(0, LONGEST_TEXT));
              finish(span, error, startTime + durationMs);
            },
          };
        },
        end(made) {
          if (task.isRecording()) recordLogics(made, under(task), callings);
          task.setAttribute("logicrail.status", made.status);
          finish(task, made.status === "success" ? undefined : (made.error?.message ?? made.status));
        },
      };
    },
  };
}
