import { Socket } from "node:net";
import { OP } from "../../sdk/wall.ts";
import { Channel } from "../channel.ts";
import { NOTICE, type Notice, ORDER, type Order } from "../protocol.ts";
import { Pool } from "./pool.ts";
import { ownBytes, Run } from "./run.ts";
import { Runner } from "./runner.ts";

// A sandbox process. It holds isolates, and has no setting, secret or connection but the pipe to its worker.

const runners = new Map<number, Runner>();
let pool: Pool;

function cancel(run: Run): void {
  if (run.seat) {
    run.seat.cancel(run);
    return;
  }
  run.runner.queue.delete(run);
  pool.runs.delete(run.id);
  channel.send([NOTICE.stopped, run.id, "cancelled", 0, 0]);
}

function obey(order: Order): void {
  switch (order[0]) {
    case ORDER.start: {
      const [, id, key, careful, header, fields, data] = order;
      const runner = runners.get(key) as Runner;
      const run = new Run(id, runner, careful, [header, fields, data]);
      pool.runs.set(id, run);
      runner.queue.add(run);
      pool.wake(runner);
      break;
    }
    case ORDER.answer: {
      const [, id, call, ok, json, bytes] = order;
      const run = pool.runs.get(id);
      run?.seat?.deliver(run, [ok ? OP.answer : OP.refuse, id, 0, call, json, bytes ? ownBytes(bytes) : undefined]);
      break;
    }
    case ORDER.cancel: {
      const run = pool.runs.get(order[1]);
      if (run) cancel(run);
      break;
    }
    case ORDER.define:
      runners.set(order[1].key, new Runner(pool, order[1]));
      break;
    case ORDER.forget:
      runners.delete(order[1]);
      break;
    case ORDER.setUp:
      pool = new Pool(channel, order[1]);
      pool.tellStatus();
      break;
    case ORDER.ping:
      pool.tellStatus();
  }
}

const pipe = new Socket({ fd: 3 });
const channel = new Channel<Notice, Order>(pipe, (orders) => orders.forEach(obey));
pipe.on("error", (error) => console.error(error));
// An orderly exit would wait for isolates that are still computing.
pipe.on("close", () => process.kill(process.pid, "SIGKILL"));
// A signal to the whole process group is for the worker, which still needs this process while it drains.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
