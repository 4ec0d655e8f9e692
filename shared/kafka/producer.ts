import Denque from "denque";
import kafkajs from "kafkajs";
import { failure } from "../agents/error.ts";
import { causeOf, openClient } from "./client.ts";
import type { Cluster } from "./cluster.ts";
import { MESSAGE_REFUSED, type OutgoingMessage, sizeOf } from "./message.ts";

/** Half of what a broker takes by default. */
const BATCH_BYTES = 512 * 1024;
const ACK_TIMEOUT_MS = 10_000;

/** The broker objects to some message of the batch, and would again. */
const REFUSALS = new Set<unknown>(["MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE", "INVALID_RECORD", "CORRUPT_MESSAGE"]);

interface Waiting {
  message: OutgoingMessage;
  signal: AbortSignal | undefined;
  resolve(): void;
  reject(error: unknown): void;
}

export interface Producer {
  /**
   * Resolves once every in-sync replica has the message. A topic's messages leave in the order given, and those that
   * gather while one request is under way share the next. A message whose signal is aborted by then stays behind.
   */
  send(topic: string, message: OutgoingMessage, signal?: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

function takeBatch(line: Denque<Waiting>): Waiting[] {
  const batch: Waiting[] = [];
  let bytes = 0;
  for (let next = line.peekFront(); next; next = line.peekFront()) {
    bytes += sizeOf(next.message);
    if (batch.length > 0 && bytes > BATCH_BYTES) break;
    line.shift();
    if (next.signal?.aborted) next.reject(next.signal.reason);
    else batch.push(next);
  }
  return batch;
}

/** After a failed request it is sent again if `beforeRetry` resolves. By default all that wait for that topic fail. */
export function openProducer(
  cluster: Cluster,
  beforeRetry: (error: Error) => Promise<void> = (error) => Promise.reject(error),
): Producer {
  const client = openClient(cluster);
  // This partitioner puts a key where the Java client does.
  const producer = client.kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  const lines = new Map<string, Denque<Waiting>>();

  async function deliver(topic: string, batch: Waiting[]): Promise<void> {
    while (batch.length > 0) {
      try {
        await producer.connect();
        await producer.send({
          topic,
          acks: -1,
          timeout: ACK_TIMEOUT_MS,
          messages: batch.map(({ message }) => message),
        });
        for (const { resolve } of batch) resolve();
        return;
      } catch (error) {
        const cause = causeOf(error, topic);
        if (REFUSALS.has(Reflect.get(cause, "code"))) return isolate(topic, batch, cause);
        await beforeRetry(cause);
      }
    }
  }

  /** Halves the batch until only the messages at fault are left. */
  async function isolate(topic: string, batch: Waiting[], { message }: Error): Promise<void> {
    if (batch.length === 1) return batch[0]?.reject(failure(MESSAGE_REFUSED, message));
    await deliver(topic, batch.slice(0, batch.length >> 1));
    await deliver(topic, batch.slice(batch.length >> 1));
  }

  async function drain(topic: string, line: Denque<Waiting>): Promise<void> {
    while (!line.isEmpty()) {
      const batch = takeBatch(line);
      await deliver(topic, batch).catch((error) => {
        for (const { reject } of [...batch, ...line.toArray()]) reject(error);
        line.clear();
      });
    }
    lines.delete(topic);
  }

  return {
    send: (topic, message, signal) =>
      new Promise((resolve, reject) => {
        const line = lines.get(topic) ?? new Denque();
        line.push({ message, signal, resolve, reject });
        if (!lines.has(topic)) setImmediate(drain, topic, line);
        lines.set(topic, line);
      }),
    close: () => client.close(producer),
  };
}
