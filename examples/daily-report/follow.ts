import { EventAgent } from "logicrail/sdk";
import { askLivy, type Batch } from "./livy";

const FAILED = ["error", "dead", "killed"];

export async function main({ id, input, output }: { id: number; input: string; output: string }) {
  const { state, appId } = await askLivy<Batch>(`batches/${id}`);
  if (state !== "success") {
    throw Object.assign(new Error(`Batch ${id} is ${state}`), { retryable: !FAILED.includes(state) });
  }
  await EventAgent.emit([{ labelName: "ReportSummarised", sourceDID: input, targetDID: output, meta: appId ?? "" }]);
  return { batch: id, state };
}
