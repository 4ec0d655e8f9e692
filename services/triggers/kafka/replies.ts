import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../../../shared/kafka/cluster.ts";
import { type IncomingMessage, MESSAGE_REFUSED, type OutgoingMessage } from "../../../shared/kafka/message.ts";
import { openProducer } from "../../../shared/kafka/producer.ts";
import type { Outcome } from "../../../shared/model/execution.ts";
import { dataOf, errorsOf } from "../../../shared/model/reply.ts";
import type { Watch } from "../watch.ts";

const RETRY_MS = 1_000;
const LONGEST_ERROR = 2_000;

/** Each resolves once the broker has the reply, however long that takes, or once it is clear that it never will. */
export interface Replies {
  answer(partition: number, message: IncomingMessage, outcome: Outcome): Promise<void> | undefined;
  /** For a message that could not be run, or whose result cannot be sent. */
  reject(partition: number, message: IncomingMessage, error: Error, executionId?: string): Promise<void>;
  close(): Promise<void>;
}

export function openReplies({ trigger, monitor }: Watch<"kafka">, cluster: Cluster, signal: AbortSignal): Replies {
  const { topic, resultTopic, deadLetterTopic } = trigger;
  const producer = openProducer(cluster, (error) => {
    signal.throwIfAborted();
    monitor.suffer("output", new Error(`A result or dead letter cannot be sent: ${error.message}`));
    return sleep(RETRY_MS, undefined, { signal });
  });
  const placeOf = (partition: number, { offset }: IncomingMessage): string =>
    `The message at ${topic}/${partition}/${offset}`;

  /** Gives the broker's reason if it will not take the message. */
  async function send(to: string, message: OutgoingMessage): Promise<Error | undefined> {
    try {
      await producer.send(to, message);
      monitor.recover("output");
      return undefined;
    } catch (error) {
      if ((error as { code?: string }).code !== MESSAGE_REFUSED) throw error;
      return error as Error;
    }
  }

  async function deadLetter(
    partition: number,
    message: IncomingMessage,
    reason: string,
    executionId = "",
  ): Promise<void> {
    if (!deadLetterTopic) return;
    const { key, value, offset } = message;
    const cause = {
      "logicrail-error": reason.slice(0, LONGEST_ERROR),
      "logicrail-execution-id": executionId,
      "logicrail-topic": topic,
      "logicrail-partition": String(partition),
      "logicrail-offset": offset,
    };
    const refusal = await send(deadLetterTopic, { key, value, headers: { ...message.headers, ...cause } });
    if (!refusal) return;
    monitor.passOver(
      `${placeOf(partition, message)} does not fit ${deadLetterTopic}, which gets only its place`,
      refusal,
    );
    const pointer = Buffer.from(`${topic}/${partition}/${offset}`);
    await send(deadLetterTopic, {
      key: pointer,
      value: Buffer.alloc(0),
      headers: { ...cause, "logicrail-omitted": refusal.message },
    });
  }

  function reject(partition: number, message: IncomingMessage, error: Error, executionId?: string): Promise<void> {
    monitor.passOver(placeOf(partition, message), error);
    return deadLetter(partition, message, error.message, executionId);
  }

  async function sendResult(to: string, partition: number, message: IncomingMessage, outcome: Outcome): Promise<void> {
    const { id } = outcome.execution;
    const refusal = await send(to, {
      key: message.key,
      value: Buffer.from(dataOf(outcome)),
      headers: { "logicrail-execution-id": id, ...outcome.execution.trace },
    });
    if (refusal) await reject(partition, message, new Error(`${to} refuses its result: ${refusal.message}`), id);
  }

  return {
    answer(partition, message, outcome) {
      if (outcome.status === "success")
        return resultTopic ? sendResult(resultTopic, partition, message, outcome) : undefined;
      const reason = errorsOf(outcome).map((error) => error.message);
      return deadLetter(partition, message, reason.join("; "), outcome.execution.id);
    },
    reject,
    close: producer.close,
  };
}
