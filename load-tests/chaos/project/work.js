import { EventAgent, LocalStorageAgent, LogicVariable, ProcessAgent } from "logicrail/sdk";
import { answerOf } from "./answer.ts";

const emit = (labelName, item, targetDID) =>
  EventAgent.emit([
    { labelName: LogicVariable.get("PREFIX") + labelName, sourceDID: "chaos", targetDID, meta: `${item}` },
  ]);

export async function main({ item, STYLE }) {
  console.log(`item ${item}`);
  await emit("Begun", item, "all");
  let answer = answerOf(item);
  if (STYLE === "slow") {
    // A call that leaves the isolate sends the first event on its way, so a re-run could double it.
    await LocalStorageAgent.get("nothing");
    await new Promise((resolve) => setTimeout(resolve, item % 200));
  }
  if (STYLE === "flaky" && (await LocalStorageAgent.increment(`tries ${item}`, 1, 120)) === 1)
    throw new Error("Try again");
  if (STYLE === "parent") ({ answer } = (await ProcessAgent.invoke("child", { item }, { wait: true })).data);
  await emit("Done", item, answer);
  return { item, answer };
}
