import { totalOf } from "./work.js";

export async function run(ctx) {
  const cents = totalOf(JSON.parse(new TextDecoder().decode(ctx.payload.http.body)));
  LoggingAgent.info(`Order of ${cents}`);
  await EventAgent.emit([{ labelName: "Ordered", sourceDID: "shop", targetDID: ctx.task.taskKey.executionId }]);
  await SessionStorageAgent.putJson("cents", cents);
}
