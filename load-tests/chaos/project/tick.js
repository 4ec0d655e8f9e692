import { SessionStorageAgent } from "logicrail/sdk";
import { main } from "./work.js";

export async function run(ctx) {
  const { scheduledAt, data } = ctx.payload.event;
  const item = ((Date.parse(scheduledAt) - data.start) / 1000) * data.schedules + data.schedule;
  await SessionStorageAgent.putJson("done", await main({ item, STYLE: "slow" }));
}
