import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "../../../infra/toolchain/find-program.js";
import { startChild } from "../../../tests/support/child.ts";
import { type Kafka, startKafka } from "../../../tests/support/servers/kafka.ts";
import { startKafkaFront } from "../../../tests/support/servers/kafka-front.ts";
import { answerOf } from "../answer.ts";
import { catchUp } from "../catch-up.ts";
import type { Fault } from "../faults.ts";
import { type CreateSources, type Feed, workProcess, workProject } from "../source.ts";

const KEYS = 200;
/** The mock broker keeps only so much. */
const LARGEST_LAG = 2_000;

/** Gives the items that the result topic has answered. A result may come again, but never before an earlier one of its key. */
async function followResults(kafka: Kafka, { ledger }: Feed): Promise<Set<number>> {
  await kafka.send("results", [{ value: "{}" }]);
  const args = ["-b", ...kafka.agent.brokers, "-C", "-t", "results", "-o", "beginning", "-q", "-u"];
  const reader = await startChild(await findProgram("kcat"), args);
  const answered = new Set<number>();
  createInterface(reader.process.stdout as Readable).on("line", (line) => {
    const { item, answer } = JSON.parse(line);
    if (item === undefined) return;
    if (answer !== answerOf(item)) ledger.findings.wrong.push(`the result topic has ${line}`);
    if (item >= KEYS && !answered.has(item - KEYS)) ledger.findings.wrong.push(`item ${item} overtook its key's last`);
    answered.add(item);
  });
  return answered;
}

export const createSources: CreateSources = async () => {
  const kafka = await startKafka();
  const front = await startKafkaFront(kafka);
  const trigger = { type: "kafka", agent: "bus", topic: "items", resultTopic: "results", sessionTimeout: "3s" };
  const outage: Fault = {
    name: "cut connections to kafka",
    async strike(lastsMs) {
      front.setAway(true);
      await sleep(lastsMs);
      front.setAway(false);
    },
  };

  async function feed(given: Feed): Promise<void> {
    const { ledger, next } = given;
    const answered = await followResults(kafka, given);
    while (await next()) {
      if (ledger.accepted - answered.size > LARGEST_LAG) {
        await sleep(100);
        continue;
      }
      const items = [ledger.open()];
      while (items.length < 20 && (await next())) items.push(ledger.open());
      await kafka.send(
        "items",
        items.map((item) => ({ key: `${item % KEYS}`, value: `{"item":${item}}` })),
      );
      for (const item of items) ledger.record(item, { kind: "accepted" });
    }
    await catchUp(ledger.accepted, async () => answered.size);
    const missing = ledger.accepted - answered.size;
    if (missing > 0) ledger.findings.lost.push(`${missing} items have no message on the result topic`);
  }

  const files = workProject({
    project: "kafka",
    agents: { bus: front.agent },
    processes: { work: workProcess("slow") },
    triggers: { items: { ...trigger, processes: ["work"] } },
  });
  return { kafka: { files, labels: ["Begun", "Done"], faults: [outage], feed } };
};
