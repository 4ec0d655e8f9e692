// BullMQ as its guide shows it: a job for each request, and a worker with no sandbox or history.
import { Queue, QueueEvents, Worker } from "bullmq";
import Fastify from "fastify";

const [port, redisPort] = process.argv.slice(2).map(Number);
const connection = { host: "127.0.0.1", port: redisPort };
const queue = new Queue("greetings", { connection, defaultJobOptions: { removeOnComplete: 1000 } }).setMaxListeners(0);
const events = new QueueEvents("greetings", { connection });
let finished = 0;

const greet = async ({ data }) => ({ message: `Hello, ${data.name ?? "World"}!` });
new Worker("greetings", greet, { connection, concurrency: 64 }).on("completed", () => finished++);
await events.waitUntilReady();

await Fastify()
  .post("/greet", async ({ body }) => (await queue.add("greet", body)).waitUntilFinished(events))
  .post("/send", async ({ body }, reply) => reply.code(202).send({ id: (await queue.add("greet", body)).id }))
  .get("/count", () => finished)
  .listen({ host: "127.0.0.1", port });
