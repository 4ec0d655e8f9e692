import { setTimeout as sleep } from "node:timers/promises";
import { VALKEY_CONFIG } from "../../cli/supervisor/valkey.ts";
import { startChild } from "../../tests/support/child.ts";
import { type Kafka, startKafka } from "../../tests/support/servers/kafka.ts";
import { projectOf } from "../../tests/support/triggers.ts";
import { until } from "../../tests/support/until.ts";
import { startValkey } from "../../tests/support/valkey.ts";
import { figure, printTable, printTarget } from "../harness/figures.ts";
import { usageDuring } from "../harness/usage.ts";
import { peerProgram } from "../peers/contender.ts";
import { awaitStored, cpuOf, GREET, type Stage, undeploy } from "./stage.ts";

interface Row {
  name: string;
  perSecond: number;
  cpu?: string;
}

interface Case {
  name: string;
  /** Of the full count. */
  share: number;
  keys?: number;
  padding?: number;
  trigger?: object;
}

const CASES: Case[] = [
  { name: "no keys", share: 1 },
  { name: "1,000 keys, each in order", share: 1, keys: 1000 },
  { name: "1,000 keys and a result topic", share: 0.4, keys: 1000, trigger: { resultTopic: "results" } },
  { name: "messages of 4 KB", share: 0.04, padding: 4000 },
  { name: "4 partitions, each in order", share: 0.04, trigger: { ordering: "partition" } },
];

async function fill(kafka: Kafka, topic: string, count: number, { keys, padding = 0 }: Partial<Case>): Promise<void> {
  for (let from = 0; from < count; from += 200) {
    const messages = Array.from({ length: 200 }, (_, index) => from + index).map((n) => ({
      key: keys ? `key ${n % keys}` : null,
      value: JSON.stringify({ name: `n${n}`, padding: "x".repeat(padding) || undefined }),
    }));
    await kafka.send(topic, messages);
  }
}

/** From the first message's acceptance, since the mock broker lets a group wait three seconds. */
async function timeProduct({ product }: Stage, kafka: Kafka, topic: string, count: number, each: Case): Promise<Row> {
  await fill(kafka, topic, count, each);
  const triggers = { in: { type: "kafka", agent: "bus", topic, ...each.trigger } };
  await product.deploy(projectOf(topic, { agents: { bus: kafka.agent }, triggers, logic: GREET }));
  const { result: perSecond, usage } = await usageDuring(product.supervisor.pid, async () => {
    // With order to keep, the first executions may have ended by the time that a backlog is seen.
    const { oldestAt } = await until(async () => (await product.api("/load")).body.backlogs[0]);
    while ((await kafka.committed(`logicrail.${topic}.in`, topic)) < count) await sleep(20);
    await awaitStored(product, `project=${topic}`, count);
    const endedAt = Date.now();
    const { items } = (await product.api(`/executions?project=${topic}&limit=1000&to=${oldestAt}`)).body;
    return (count * 1000) / (endedAt - Date.parse(items.at(-1)?.createdAt ?? oldestAt));
  });
  await undeploy(product, topic);
  return { name: `Logicrail, ${each.name}`, perSecond, cpu: cpuOf(usage, count) };
}

async function timePeer(kafka: Kafka, count: number, style: "eachMessage" | "eachBatch"): Promise<Row> {
  const valkey = await startValkey(VALKEY_CONFIG);
  await fill(kafka, style, count, {});
  const args = [peerProgram("kafka-bullmq.js"), ...[kafka.agent.brokers, valkey.port, style, count, style].map(String)];
  const finished = /finished in (\d+) ms/;
  const child = await startChild(process.execPath, args, { ready: finished });
  await Promise.all([child.stop("SIGKILL"), valkey.stop()]);
  const name = `kafkajs and BullMQ, ${style === "eachBatch" ? "`addBulk` for each fetch" : "`add` for each message"}`;
  return { name, perSecond: (count * 1000) / Number(finished.exec(child.output())?.[1]) };
}

export async function benchKafka(stage: Stage): Promise<void> {
  const kafka = await startKafka();
  const count = stage.quick ? 20_000 : 100_000;
  await timeProduct(stage, kafka, "warm-up", 10_000, CASES[0] as Case);
  const rows: Row[] = [];
  for (const [index, each] of CASES.entries()) {
    rows.push(await timeProduct(stage, kafka, `kafka-${index}`, count * each.share, each));
  }
  const peers = stage.productOnly
    ? []
    : [await timePeer(kafka, count * 0.4, "eachBatch"), await timePeer(kafka, count * 0.04, "eachMessage")];
  printTable("Kafka message to stored result", [...rows, ...peers], {
    pipeline: ({ name }) => name,
    "messages/s": ({ perSecond }) => figure(perSecond),
    "CPU µs a message": ({ cpu }) => cpu,
  });
  if (peers.length === 0) return;
  const best = Math.max(...peers.map(({ perSecond }) => perSecond));
  for (const { name, perSecond } of rows.slice(0, 2)) {
    printTarget(perSecond >= 2 * best, `${name}: ${figure(perSecond / best)}x the faster plain pipeline (target 2x)`);
  }
}
