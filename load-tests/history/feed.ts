// Journals the spine benchmark's execution at a steady rate, as a worker would, until it is stopped.
// Usage: node feed.ts REDIS_URL EXECUTIONS_A_SECOND BODY_BYTES
import { setTimeout as sleep } from "node:timers/promises";
import { createPayload } from "../../shared/model/payload.ts";
import { connectRedis } from "../../shared/redis/store.ts";
import { appendToJournal, eventsOf, finishedExecution, planFor } from "../../tests/support/journal.ts";
import { silentLog } from "../../tests/support/log.ts";

const [url = "", rate, bodyBytes] = process.argv.slice(2);
const EXECUTIONS_AN_ENTRY = Math.min(32, Math.ceil(2 ** 18 / Number(bodyBytes)));
const rows = Array.from({ length: Math.floor(Number(bodyBytes) / 101) }, (_, id) => {
  return { id, sku: crypto.randomUUID(), amount: (id * 7919) % 1000, status: "waiting for stock" };
});
const ROWS = JSON.stringify(rows);
const redis = await connectRedis({ url, log: silentLog });
const plan = planFor("bench");
const headers = { host: "127.0.0.1:7400", "content-type": "application/json", "content-length": "100" };
const request = { host: headers.host, path: "/bench/hello", scheme: "http", method: "POST", version: "HTTP/1.1" };

console.log("feeding");
const startedAt = performance.now();
for (let sent = 0; ; sent += EXECUTIONS_AN_ENTRY) {
  const early = (1000 * sent) / Number(rate) - (performance.now() - startedAt);
  if (early > 0) await sleep(early);
  const names = Array.from({ length: EXECUTIONS_AN_ENTRY }, (_, index) => `visitor-${((sent + index) * 7919) % 1000}`);
  const executions = names.map((name) => {
    const body = Buffer.from(`{"name":"${name}","note":"${crypto.randomUUID()}","rows":${ROWS}}`.padEnd(100));
    const finished = finishedExecution({
      plan,
      log: `Greeting ${name}`,
      durationMs: Math.round(Math.random() * 99) / 100,
    });
    const payload = createPayload("http", { ...request, headers, query: "", params: {} }, body);
    return { ...finished, completedAt: Date.now(), payload };
  });
  const events = executions.map((finished, index) => eventsOf(finished, [{ target: names[index] }]));
  await appendToJournal(redis, { executions, events });
}
