import { type AggregatorContext, type RailwayError, ResultAgent, SessionStorageAgent } from "logicrail/sdk";

/** Answers with what the chain left under the session key `result`. */
export async function run() {
  ResultAgent.finalize({ status: "ok", result: await SessionStorageAgent.get("result") });
}

export async function handleError(_ctx: AggregatorContext, error: RailwayError) {
  ResultAgent.finalize({ status: "error", message: error.message }).httpStatusCode(400);
}
