import { EventAgent, type GenericContext, LoggingAgent, SessionStorageAgent } from "logicrail/sdk";

export async function run(ctx: GenericContext) {
  const payload = await ctx.payload();
  const body = "http" in payload ? new TextDecoder().decode(payload.http.request.data) : "";
  const name = String(JSON.parse(body || "{}")?.name || "World");

  LoggingAgent.info(`Greeting ${name}`);
  await EventAgent.emit([{ labelName: "EventGreeting", sourceDID: "HelloWorld", targetDID: name }]);
  await SessionStorageAgent.putString("message", `Hello, ${name}!`);
}
