// kafkajs feeding BullMQ a job for each message, whose result stays in Redis. There is no sandbox, history or order.
import { Queue, Worker } from "bullmq";
import kafkajs from "kafkajs";

const [broker, redisPort, topic, count, style] = process.argv.slice(2);
const connection = { host: "127.0.0.1", port: Number(redisPort) };
const queue = new Queue(topic, { connection });
let startedAt;
let finished = 0;

const greet = async ({ data }) => ({ message: `Hello, ${JSON.parse(data).name}!` });
new Worker(topic, greet, { connection, concurrency: 256 }).on("completed", () => {
  if (++finished === Number(count)) console.log(`finished in ${Date.now() - startedAt} ms`);
});

const consumer = new kafkajs.Kafka({ brokers: [broker], logLevel: 0 }).consumer({ groupId: style });
await consumer.subscribe({ topic, fromBeginning: true });
const handlers = {
  eachMessage({ message }) {
    startedAt ??= Date.now();
    return queue.add("greet", String(message.value));
  },
  eachBatch({ batch }) {
    startedAt ??= Date.now();
    return queue.addBulk(batch.messages.map(({ value }) => ({ name: "greet", data: String(value) })));
  },
};
await consumer.run({ partitionsConsumedConcurrently: 4, [style]: handlers[style] });
