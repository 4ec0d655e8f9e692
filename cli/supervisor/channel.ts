import type { ChildProcess } from "node:child_process";
import type { Snapshot } from "../../shared/telemetry/metrics.ts";

const ANSWER_WITHIN_MS = 3_000;

/** How a process is doing. The supervisor's report covers all its children. */
export interface Report {
  whyNotReady: string[];
  /** One for each process, if they were asked for. */
  metrics: Snapshot[];
}

export type Reporter = (withMetrics: boolean) => Promise<Report>;

/** What passes between the supervisor and a process that runs services. Either may ask the other for its report. */
export type Message =
  | { type: "ready" }
  | { type: "failed"; cause: string }
  | { type: "ask"; id: number; withMetrics: boolean }
  | { type: "report"; id: number; report: Report };

type Peer = ChildProcess | NodeJS.Process;

/** Resolves once it is sent, or cannot be because the peer has ended. */
export function send(peer: Peer, message: Message): Promise<unknown> {
  return new Promise((resolve) => (peer as ChildProcess).send(message, resolve));
}

export function answerWith(peer: Peer, report: Reporter): void {
  (peer as ChildProcess).on("message", async (message: Message) => {
    if (message.type !== "ask") return;
    send(peer, { type: "report", id: message.id, report: await report(message.withMetrics) });
  });
}

let lastId = 0;

/** Undefined if the peer does not answer in time. */
export function ask(peer: Peer, withMetrics: boolean, withinMs = ANSWER_WITHIN_MS): Promise<Report | undefined> {
  const id = ++lastId;
  const emitter = (peer as ChildProcess).setMaxListeners(0);
  return new Promise((resolve) => {
    const settle = (report?: Report): void => {
      clearTimeout(timer);
      emitter.off("message", listen);
      resolve(report);
    };
    const listen = (message: Message): void => {
      if (message.type === "report" && message.id === id) settle(message.report);
    };
    const timer = setTimeout(settle, withinMs);
    emitter.on("message", listen);
    send(peer, { type: "ask", id, withMetrics });
  });
}
