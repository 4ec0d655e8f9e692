import { type AggregatorContext, type RailwayError, ResultAgent, SessionStorageAgent } from "logicrail/sdk";

export async function run() {
  ResultAgent.finalize({ message: await SessionStorageAgent.get("message") });
}

export async function handleError(_ctx: AggregatorContext, error: RailwayError) {
  ResultAgent.finalize({ error: error.message }).httpStatusCode(400);
}
