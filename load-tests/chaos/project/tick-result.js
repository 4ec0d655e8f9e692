import { ResultAgent, SessionStorageAgent } from "logicrail/sdk";

export async function run() {
  ResultAgent.finalize(await SessionStorageAgent.get("done"));
}
