// The jobs of project/jobs.js in plain Node: no queue, isolate, history or lineage.
import Fastify from "fastify";
import pg from "pg";
import { request } from "undici";

const [port, apiUrl, connectionString, connections] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString, max: Number(connections) });

async function repeat(times: number, call: (count: number) => Promise<number>): Promise<number> {
  let sum = 0;
  for (let count = 0; count < times; count++) sum += await call(count);
  return sum;
}

async function rows(): Promise<number> {
  return (await pool.query("select id, name, email, balance, created from customers")).rows.length;
}

const JOBS = {
  http: (times: number) =>
    repeat(times, async () => ((await (await request(`${apiUrl}/small`)).body.json()) as { value: number }).value),
  query: (times: number) =>
    repeat(times, async (n) => (await pool.query("select id, name from customers where id = $1", [n + 1])).rows.length),
  rows,
  stream: rows,
};

await Fastify()
  .post<{ Body: { job: keyof typeof JOBS; times: number } }>("/job", async ({ body }) => ({
    data: { sum: await JOBS[body.job](body.times) },
  }))
  .listen({ port: Number(port), host: "127.0.0.1" });
