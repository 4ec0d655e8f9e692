import { execFile } from "node:child_process";
import { promisify } from "node:util";
import kafkajs from "kafkajs";
import { findProgram } from "../../../infra/toolchain/find-program.js";
import { startChild } from "../child.ts";
// For the idle timer that it mends in kafkajs.
import "../../../shared/kafka/client.ts";

export interface StoredMessage {
  partition: number;
  offset: number;
  key: string | null;
  value: string | null;
  headers: Record<string, string>;
}

export interface Kafka {
  agent: { type: "kafka"; brokers: string[] };
  port: number;
  send(topic: string, messages: kafkajs.Message[]): Promise<unknown>;
  /** All that the topic holds now, as another client sees it. */
  read(topic: string): Promise<StoredMessage[]>;
  /** Runs kcat against this broker, and gives its output. */
  kcat(args: string[], input?: string): Promise<string>;
  /** The sum of a group's offsets, which is the number of messages that it has passed. */
  committed(groupId: string, topic: string): Promise<number>;
}

/**
 * librdkafka's mock broker. A topic appears when it is first named, with four partitions that keep 5 MB each, and
 * joining a group takes three seconds.
 */
export async function startKafka(brokers = 1): Promise<Kafka> {
  const program = await findProgram("kcat");
  const address = /replaced with (127\.0\.0\.1:(\d+))/;
  const args = ["-b", "127.0.0.1:1", "-X", `test.mock.num.brokers=${brokers}`, "-C", "-t", "keepalive"];
  const child = await startChild(program, args, { ready: address });
  const [, broker = "", port] = address.exec(child.output()) ?? [];
  const client = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING });
  const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  const admin = client.admin();
  await Promise.all([producer.connect(), admin.connect()]);

  async function kcat(more: string[], input?: string): Promise<string> {
    const running = promisify(execFile)(program, ["-b", broker, ...more], { maxBuffer: 2 ** 28 });
    running.child.stdin?.end(input);
    return (await running).stdout;
  }

  return {
    agent: { type: "kafka", brokers: [broker] },
    port: Number(port),
    kcat,
    send: (topic, messages) => producer.send({ topic, messages }),
    async read(topic) {
      const lines = (await kcat(["-C", "-t", topic, "-e", "-q", "-J", "-X", "fetch.wait.max.ms=10"])).split("\n");
      return lines.filter(Boolean).map((line) => {
        const { partition, offset, key, payload, headers = [] } = JSON.parse(line);
        const pairs = headers.flatMap((name: string, at: number) => (at % 2 ? [] : [[name, headers[at + 1]]]));
        return { partition, offset, key, value: payload, headers: Object.fromEntries(pairs) };
      });
    },
    async committed(groupId, topic) {
      const [group] = await admin.fetchOffsets({ groupId, topics: [topic] });
      return group?.partitions.reduce((sum, { offset }) => sum + Math.max(Number(offset), 0), 0) ?? 0;
    },
  };
}
